#include "views/compare/compare_panel.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/compare/summary.h"
#include "model/query/tables.h"
#include "model/timeline/focus.h"
#include "views/panels/card_widgets.h"
#include "views/panels/table_view.h"
#include "views/style/bar_list.h"
#include "views/style/look.h"
#include "views/timeline/rounds_view.h"

#include <QEvent>
#include <QHBoxLayout>

namespace gapline {
namespace {

constexpr size_t kMostChanges = 30;
constexpr size_t kMostListed = 3;

/// A typical round of the same loop in each run. Where one has no loop, the devices' work of both.
std::vector<RoundsView::Round> roundsToCompare(const Session& session)
{
    if (!session.comparison())
        return {};
    const Part* later = mainLoopOf(session.after()->profile());
    const Part* earlier = mainLoopOf(session.before()->profile());
    const bool hasRounds = earlier && later && earlier->hasRequests == later->hasRequests;
    for (const Part& part : session.before()->profile().parts) {
        if (hasRounds && earlier->key != later->key && part.kind == Part::Steady && part.key == later->key)
            earlier = &part;
    }
    std::vector<RoundsView::Round> rounds;
    for (const auto& [timeline, loop, when] :
         {std::tuple(session.before(), earlier, "Before"), {session.after(), later, "After"}}) {
        const Profile& profile = timeline->profile();
        const TimeRange range = hasRounds                ? loop->typicalRound
                                : profile.work.isEmpty() ? TimeRange{profile.trace.startNs, profile.trace.endNs}
                                                         : profile.work;
        const std::string what = hasRounds                ? "a typical round of " + formatCount(loop->rounds)
                                 : profile.work.isEmpty() ? "the whole run"
                                                          : "first command to last";
        rounds.push_back(
            {timeline, range,
             toQString(fmt::format("{}: {}", when, formatDuration(hasRounds ? loop->roundNs : range.lengthNs()))),
             toQString(what + ", in " + printable(baseName(profile.trace.source->name())))});
    }
    return rounds;
}

/// The work and the run without one-time compiles, and those if they changed.
std::vector<RankedChange> lengthsToShow(const Comparison& comparison)
{
    std::vector<RankedChange> lengths;
    const auto add = [&](const Change& change, const char* name) {
        lengths.push_back({change});
        lengths.back().change.name = name;
    };
    if (comparison.warmWork.beforeNs > 0 && comparison.warmWork.afterNs > 0)
        add(comparison.warmWork, "first command to last");
    add(comparison.warmRun, comparison.coversProcess ? "whole run" : "first call to last");
    if (!comparison.compiles.isNoise)
        add(comparison.compiles, "one-time compiles");
    return lengths;
}

QStringList remarksOn(const Comparison& comparison, bool isOfTrial)
{
    QStringList sentences;
    const auto add = [&](const std::string& sentence) { sentences << toQString(sentence).left(300); };
    const auto firstFew = [](const auto& all) { return std::span(all).first(std::min(all.size(), kMostListed)); };
    for (const ProblemChange& problem : firstFew(comparison.problems.fixed))
        add("✓ Fixed: " + describeFixed(problem));
    for (const ProblemChange& problem : firstFew(comparison.problems.added))
        add("New: " + describeAdded(problem));
    if (!comparison.failure)
        std::ranges::for_each(firstFew(comparison.grownCounts), add);
    std::ranges::for_each(comparison.warnings, add);
    if (!comparison.failure && !isOfTrial)
        add(kOnePairCaveat);
    return sentences;
}

Tone toneOf(const Change& change, const Comparison& comparison)
{
    if (change.isSlower())
        return Tone::Bad;
    // Time that is saved by leaving work undone is no gain.
    const bool isGain = !comparison.failure && comparison.outcome != Comparison::LessWork;
    return change.isFaster() && isGain ? Tone::Good : Tone::Muted;
}

} // namespace

ComparePanel::ComparePanel(Session& session)
    : LazyPanel(session), m_summary(wrappedLabel("comparison")), m_prove(new NextStepButton(session.activity())),
      m_picture(new QWidget), m_rounds(new RoundsView(session)), m_changes(new BarList("changes", tr("What changed")))
{
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    setFocusProxy(m_changes);
    m_summary->setContentsMargins(6, 4, 6, 0);
    m_summary->setAlignment(Qt::AlignTop);
    m_changes->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    auto* title = new QLabel(tr("What changed, with before in grey"));
    title->setContentsMargins(4, 4, 0, 1);
    title->setMinimumWidth(1);
    embolden(title);
    auto* row = new QHBoxLayout(m_picture);
    row->setContentsMargins(0, 0, 4, 0);
    m_rounds->setObjectName("rounds");
    row->addWidget(m_rounds, 3);
    row->addWidget(stackIn(new QWidget, {title, m_changes}, m_changes), 2);
    auto* remarks = new QWidget;
    auto* top = new QHBoxLayout(remarks);
    top->setContentsMargins(0, 2, 4, 0);
    top->addWidget(m_summary, 1);
    top->addWidget(m_prove, 0, Qt::AlignTop);
    stackIn(this, {remarks, m_picture}, m_picture);
    connect(&session, &Session::comparisonChanged, this, [this] {
        m_rounds->setRounds(roundsToCompare(m_session));
        invalidate();
    });
    connect(m_changes, &BarList::chosen, this, [this](size_t index) {
        if (m_events[index])
            m_session.findEvents(m_events[index]);
        else
            emit m_session.rangeFramed(m_session.timeline()->profile().work);
    });
}

void ComparePanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        invalidate();
}

void ComparePanel::refresh()
{
    const Comparison* comparison = m_session.comparison().get();
    m_picture->setVisible(comparison != nullptr);
    m_summary->show();
    // The recordings of a trial have had their proof.
    const bool isOfTrial = m_session.after() != m_session.timeline();
    m_prove->setStep(comparison && !comparison->failure && !isOfTrial ? NextStep::Prove : NextStep::None);
    if (!comparison)
        return m_summary->setText(tr("Change the program, press Again, and then Compare to set that run beside the "
                                     "baseline. The File menu compares this trace with any other."));
    const QStringList sentences = remarksOn(*comparison, isOfTrial);
    m_summary->setText(sentences.join(' '));
    m_summary->setVisible(!sentences.isEmpty());

    std::vector<RankedChange> changes = rankChanges(*comparison);
    std::erase_if(changes,
                  [](const RankedChange& ranked) { return ranked.change.isNoise || ranked.change.deltaNs() == 0; });
    changes.resize(std::min(changes.size(), kMostChanges));
    const std::vector<RankedChange> lengths = lengthsToShow(*comparison);
    changes.insert(changes.begin(), lengths.begin(), lengths.end());
    int64_t longestNs = 0;
    for (const RankedChange& ranked : changes)
        longestNs = std::max({longestNs, ranked.change.beforeNs, ranked.change.afterNs});
    std::vector<BarList::Row> rows;
    m_events.clear();
    for (const RankedChange& ranked : changes) {
        const Change& change = ranked.change;
        const QColor colour = colourOf(toneOf(change, *comparison));
        rows.push_back({toQString((ranked.kind == RankedChange::Idle ? "idle: " : "") + change.name.substr(0, 200)),
                        toQString(formatDuration(change.beforeNs) + " → " + formatDuration(change.afterNs)),
                        toQString(change.describe()), ratio(change.afterNs, longestNs), colour,
                        toQString(ranked.nameOfKind()), ratio(change.beforeNs, longestNs), colour});
        m_events.push_back(ranked.events);
    }
    m_changes->setRows(std::move(rows));
}

CompareTablePanel::CompareTablePanel(Session& session) : LazyPanel(session), m_table(new TableView(session))
{
    stackIn(this, {m_table}, m_table);
    setFocusProxy(m_table);
    connect(&session, &Session::comparisonChanged, this, &LazyPanel::invalidate);
}

void CompareTablePanel::refresh()
{
    if (const std::shared_ptr<const Comparison>& comparison = m_session.comparison())
        m_table->load(tr("Comparing"), [comparison](const Job&) { return comparisonTable(*comparison); });
    else
        m_table->load({}, nullptr);
}

} // namespace gapline
