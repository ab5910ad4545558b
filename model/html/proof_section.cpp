// What was measured of each fix or edit, with its runs as dots.

#include "model/base/text.h"
#include "model/html/sections.h"
#include "model/report/trial_report.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

constexpr size_t kMostTrials = 50;
constexpr size_t kMostDots = 200;
constexpr int64_t kMostAxisTicks = 5;
constexpr int64_t kLongestPlottedNs = int64_t{1} << 60;

int64_t plottable(int64_t ns)
{
    return std::clamp<int64_t>(ns, 0, kLongestPlottedNs);
}

/// The time with the change, if the prediction were right. Nothing if that would leave no time.
std::optional<int64_t> predictedTimeOf(const FixTrial& trial)
{
    if (!trial.predictedNs || !trial.part || *trial.predictedNs >= trial.part->beforeNs)
        return std::nullopt;
    return plottable(plottable(trial.part->beforeNs) - plottable(*trial.predictedNs));
}

Html dotsOf(const FixTrial& trial)
{
    const auto pairs = std::span(trial.pairs).first(std::min(trial.pairs.size(), kMostDots));
    if (pairs.empty())
        return {};
    const std::optional<int64_t> predictedNs = predictedTimeOf(trial);
    // The axis starts at zero, so that a small gain looks small.
    int64_t mostNs = predictedNs.value_or(1);
    for (const FixTrial::Pair& pair : pairs)
        mostNs = std::max({mostNs, plottable(pair.beforeNs), plottable(pair.afterNs)});
    mostNs += mostNs / 10;
    const auto rowOf = [&](const char* name, const char* kind, int64_t FixTrial::Pair::*time) {
        Html dots;
        for (size_t i = 0; i < pairs.size(); ++i)
            dots.add(R"(<i style="left:{:.2f}%;top:{}%" title="Run {}: {}"></i>)", percentOf(pairs[i].*time, mostNs),
                     20 + 15 * (i * 2 % 5), i + 1, formatDuration(pairs[i].*time));
        return Html().add(R"(<span>{}</span><div class="runs {}">{}</div>)", name, kind, dots);
    };
    Html marks;
    for (int64_t ns = 0; ns < mostNs; ns += tickStepOf(mostNs, kMostAxisTicks))
        marks.add("{}", tickAt(ns, mostNs));
    Html prediction;
    if (predictedNs) {
        const double percent = percentOf(*predictedNs, mostNs);
        prediction.add(R"(<b class="predicted {}" style="--x:{:.2f}%">predicted {}</b>)", percent > 50 ? "late" : "",
                       percent, formatDuration(*predictedNs));
    }
    return Html().add(
        "<figure class=dots><span></span><div class=above>{}</div>{}{}<span></span><div class=axis>{}</div>"
        "<figcaption>Each dot is the time of {} in one run.</figcaption></figure>",
        prediction, rowOf("before", "before", &FixTrial::Pair::beforeNs),
        rowOf("after", "after", &FixTrial::Pair::afterNs), marks, trial.isInLoop ? "the loop" : "the whole program");
}

const char* toneOf(const FixTrial& trial)
{
    if (trial.outcome == FixTrial::Faster)
        return "good";
    return trial.isRefuting() ? "bad" : "";
}

Html cardOfTrial(const FixTrial& trial)
{
    Html facts;
    facts.add(R"(<span class="chip {}">{}</span>)", toneOf(trial), FixTrial::kOutcomes[trial.outcome]);
    if (trial.outcome == FixTrial::Faster && trial.part)
        facts.add("<span class=good>{}</span>", describeSpeedUp(*trial.part));
    if (trial.outcome != FixTrial::NotTried)
        facts.add("<span>results {}</span>", FixTrial::kResults[trial.results]);
    if (trial.predictedNs)
        facts.add("<span>predicted saving {}</span>", formatDuration(*trial.predictedNs));
    std::vector<std::string> places;
    std::ranges::transform(trial.sites, std::back_inserter(places), baseName);
    if (!places.empty())
        facts.add("<code>{}</code>", fmt::format("{}", fmt::join(places, ", ")));
    Html words;
    for (const std::string& paragraph : paragraphsOf(trial))
        words.add("<p>{}</p>", paragraph);
    return Html().add("<article class=\"card trial\"><h3>{}</h3><p class=facts>{}</p><div "
                      "class=sides><div>{}</div><div>{}</div></div></article>\n",
                      trial.fix, facts, words, dotsOf(trial));
}

} // namespace

Html proofSection(const Subject& subject)
{
    // The window can have added trials since it analysed the trace.
    std::optional<FixTrials> all = readTrials(*subject.trace().source);
    if (!all || all->trials.empty())
        return {};
    std::vector<FixTrial>& trials = all->trials;
    std::ranges::stable_partition(trials, [](const FixTrial& trial) { return trial.outcome != FixTrial::NotTried; });
    Html html;
    if (all->combined && std::ranges::count(trials, FixTrial::Faster, &FixTrial::outcome) > 1)
        html.add("{}", cardOfTrial(*all->combined));
    for (const FixTrial& trial : std::span(trials).first(std::min(trials.size(), kMostTrials)))
        html.add("{}", cardOfTrial(trial));
    if (trials.size() > kMostTrials)
        html.add("<p class=muted>and {} more</p>", trials.size() - kMostTrials);
    if (trials.front().outcome != FixTrial::NotTried)
        html.add("<p class=muted>{}</p>", kProofFootnote);
    return html;
}

} // namespace gapline
