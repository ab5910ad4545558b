#include "model/store/trials.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/format/schema.h"
#include "model/store/insert_row.h"
#include "model/store/notes.h"
#include "model/store/trace_file.h"

#include <algorithm>
#include <fmt/ranges.h>
#include <functional>
#include <sstream>

namespace gapline {
namespace {

std::vector<std::string> printableLinesOf(std::string_view text)
{
    std::vector<std::string> lines;
    for (; !text.empty(); text = after(text, "\n"))
        lines.push_back(printable(before(text, "\n")));
    return lines;
}

/// A damaged file can hold any number.
Maybe withinYears(Maybe ns)
{
    constexpr int64_t kLongest = int64_t{1} << 56;
    return ns ? Maybe(std::clamp(*ns, -kLongest, kLongest)) : ns;
}

std::optional<Gain> gainOf(const std::array<Maybe, 4>& values)
{
    if (!values[0] || !values[1] || !values[2] != !values[3])
        return std::nullopt;
    return Gain{*withinYears(values[0]), *withinYears(values[1]), withinYears(values[2]), withinYears(values[3])};
}

std::array<Maybe, 4> valuesOf(const std::optional<Gain>& gain)
{
    return gain ? std::array<Maybe, 4>{gain->beforeNs, gain->savedNs, gain->lowNs, gain->highNs}
                : std::array<Maybe, 4>();
}

std::vector<FixTrial::Pair> readPairs(const std::string& text)
{
    std::vector<FixTrial::Pair> pairs;
    std::istringstream stream(text);
    for (FixTrial::Pair pair; stream >> pair.beforeNs >> pair.afterNs;)
        pairs.push_back({*withinYears(pair.beforeNs), *withinYears(pair.afterNs)});
    return pairs;
}

std::string writePairs(const std::vector<FixTrial::Pair>& pairs)
{
    std::string text;
    for (const FixTrial::Pair& pair : pairs)
        text += fmt::format("{} {}\n", pair.beforeNs, pair.afterNs);
    return text;
}

FixTrial trialOf(const TrialRow& row)
{
    // The last name stands for any that is not known.
    const auto indexIn = [](const auto& names, const std::string& name) {
        return std::find(names.begin(), names.end() - 1, name) - names.begin();
    };
    return {printable(row.rule),
            printable(row.fix),
            printableLinesOf(row.sites),
            printableLinesOf(row.findings),
            static_cast<FixTrial::Outcome>(indexIn(FixTrial::kOutcomes, row.outcome)),
            static_cast<FixTrial::Results>(indexIn(FixTrial::kResults, row.results)),
            printable(row.reason),
            printable(row.condition),
            withinYears(row.predictedNs),
            row.runs,
            row.isInLoop,
            gainOf(row.part),
            gainOf(row.whole),
            *withinYears(row.guardNs),
            *withinYears(row.appliedCount),
            *withinYears(row.declinedCount),
            gainOf(row.isInLoop ? row.part : row.loop),
            printableLinesOf(row.compared),
            printableLinesOf(row.leftOut),
            printable(row.edit),
            readPairs(row.pairs)};
}

TrialRow rowOfTrial(const FixTrial& trial, bool isCombined)
{
    return {isCombined,
            trial.rule,
            trial.fix,
            fmt::format("{}", fmt::join(trial.sites, "\n")),
            fmt::format("{}", fmt::join(trial.findings, "\n")),
            FixTrial::kOutcomes[trial.outcome],
            FixTrial::kResults[trial.results],
            trial.reason,
            trial.condition,
            trial.predictedNs,
            trial.runs,
            trial.isInLoop,
            valuesOf(trial.part),
            valuesOf(trial.whole),
            trial.guardNs,
            trial.appliedCount,
            trial.declinedCount,
            valuesOf(trial.loop),
            fmt::format("{}", fmt::join(trial.compared, "\n")),
            fmt::format("{}", fmt::join(trial.leftOut, "\n")),
            trial.edit,
            writePairs(trial.pairs)};
}

/// Measuring again until the outcome pleases would prove anything, so a reader has to know of the earlier one.
void noteReplaced(const FixTrial& earlier, FixTrial& later)
{
    if (earlier.runs > 0 && later.runs > 0)
        later.addReason(fmt::format("This replaces an earlier measurement of {}, whose outcome was \"{}\".",
                                    formatCount(earlier.runs, "pair"), FixTrial::kOutcomes[earlier.outcome]));
}

} // namespace

bool FixTrial::isSameAs(const FixTrial& other) const
{
    if (findings.empty() && other.findings.empty())
        return rule == other.rule && fix == other.fix && sites == other.sites;
    return std::ranges::find_first_of(findings, other.findings) != findings.end();
}

void FixTrial::addReason(const std::string& sentences)
{
    if (!reason.empty() && !sentences.empty())
        reason += ' ';
    reason += sentences;
}

const FixTrial* FixTrials::find(const std::vector<std::string>& keys) const
{
    const auto found = std::find_if(trials.begin(), trials.end(), [&](const FixTrial& trial) {
        return std::find_first_of(keys.begin(), keys.end(), trial.findings.begin(), trial.findings.end()) != keys.end();
    });
    return found != trials.end() ? &*found : nullptr;
}

void FixTrials::update(FixTrials newer)
{
    const size_t newCount = newer.trials.size();
    for (FixTrial& trial : trials) {
        const auto later = std::ranges::find_if(newer.trials, std::bind_front(&FixTrial::isSameAs, &trial));
        if (later != newer.trials.end() && later->outcome == FixTrial::NotTried && trial.isRefuting())
            *later = std::move(trial);
        else if (later != newer.trials.end())
            noteReplaced(trial, *later);
        else if (trial.isEdit() || !trial.findings.empty())
            newer.trials.push_back(std::move(trial));
    }
    // The newer fixes together would not be all that the list shows.
    if (std::any_of(newer.trials.begin() + static_cast<ptrdiff_t>(newCount), newer.trials.end(),
                    [](const FixTrial& trial) { return trial.outcome == FixTrial::Faster && !trial.isEdit(); }))
        newer.combined.reset();
    *this = std::move(newer);
}

void FixTrials::addEdit(FixTrial proof)
{
    if (trials.empty() && proof.whole)
        baselineNs = proof.whole->beforeNs - proof.whole->savedNs;
    const auto earlier = std::ranges::find_if(trials, std::bind_front(&FixTrial::isSameAs, &proof));
    if (earlier != trials.end()) {
        noteReplaced(*earlier, proof);
        trials.erase(earlier);
    }
    trials.push_back(std::move(proof));
}

bool FixTrials::hasFixes() const
{
    return trials.empty() || !std::ranges::all_of(trials, &FixTrial::isEdit);
}

std::optional<FixTrials> readTrials(const TraceSource& source)
{
    const Database database = openTrace(source.databasePath());
    return readingTrace(source.name(), [&] {
        std::optional<FixTrials> all;
        forEachRow<TrialBaselineRow>(database, "LIMIT 1", [&](const TrialBaselineRow& row) {
            all = {*withinYears(row.durationNs), row.isDeterministic};
        });
        forEachRow<TrialRow>(database, all ? "LIMIT 1000" : "LIMIT 0", [&](const TrialRow& row) {
            (row.isCombined ? all->combined.emplace() : all->trials.emplace_back()) = trialOf(row);
        });
        return all;
    });
}

bool canKeepTrials(const TraceSource& source)
{
    if (!whyReadOnly(source).empty())
        return false;
    const int version = std::stoi(openTrace(source.databasePath()).firstValue("PRAGMA user_version"));
    return version == kFormatVersion;
}

void saveTrials(const TraceSource& source, const FixTrials& trials)
{
    try {
        Database database = openTraceToAnnotate(source.databasePath());
        database.execute("DELETE FROM trials; DELETE FROM trial_baselines");
        insertRow(database, TrialBaselineRow{trials.baselineNs, trials.isDeterministic});
        for (const FixTrial& trial : trials.trials)
            insertRow(database, rowOfTrial(trial, false));
        if (trials.combined)
            insertRow(database, rowOfTrial(*trials.combined, true));
        database.execute("COMMIT");
    } catch (const SqliteError& error) {
        throw Error("cannot save the trials in {}: {}", source.name(), error.what());
    }
}

} // namespace gapline
