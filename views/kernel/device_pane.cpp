#include "views/kernel/device_pane.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/report/limit_text.h"
#include "model/report/tuning_report.h"
#include "views/kernel/passage_view.h"
#include "views/kernel/roofline_chart.h"
#include "views/style/bar_list.h"

#include <QEvent>

namespace gapline {
namespace {

Tone toneOfSize(const Tuning& tuning, const GroupTrial& trial)
{
    if (trial.group == tuning.baseline.group)
        return Tone::Accent;
    if (trial.isRefuted())
        return Tone::Bad;
    return trial.group == tuning.best.group ? Tone::Good : Tone::Muted;
}

std::vector<BarList::Row> rowsOfSizes(const Tuning& tuning)
{
    std::vector<GroupTrial> trials = rankedTrials(tuning);
    // The present size is what the others are held against, so it must be in view.
    std::stable_partition(trials.begin(), trials.end(),
                          [&](const GroupTrial& trial) { return trial.group == tuning.baseline.group; });
    // One very slow size must not press the others flat.
    const int64_t fullNs = tuning.baseline.ns * 3 / 2;
    std::vector<BarList::Row> rows;
    for (const GroupTrial& trial : trials) {
        const QString output = toQString(describeOutput(trial));
        const QString time = trial.hasFailed() ? DevicePane::tr("failed") : toQString(formatDuration(trial.ns));
        const bool showsOutput = trial.match >= Match::Reordered && !trial.hasFailed();
        rows.push_back({toQString(labelOf(tuning, trial)), time, showsOutput ? output : QString(),
                        std::min(1.0, ratio(trial.ns, fullNs)), colourOf(toneOfSize(tuning, trial)),
                        DevicePane::tr("Output: %1").arg(output)});
    }
    return rows;
}

std::vector<PassageView::Block> blocksOfLimit(const Tuning& tuning)
{
    using Style = PassageView::Block::Style;
    const KernelLimit::Kind kind = tuning.limit.kind();
    const auto [evidence, advice] = explainLimit(tuning.limit, tuning.evidence);
    std::vector<PassageView::Block> blocks{{fmt::format("Limit: {}", nameOf(kind)), Style::Lead}, {evidence}};
    if (kind != KernelLimit::Kind::Unknown && !advice.empty())
        blocks.push_back({"What usually helps: " + advice});
    if (tuning.lines.roofline)
        blocks.push_back({describeFloor(tuning, *tuning.lines.roofline)});
    for (const DeviceUse& use : tuning.limit.uses)
        blocks.push_back({fmt::format("{}: {}", labelOf(tuning.limit, use), describeUse(use))});
    for (const auto& [name, value] : describeFacts(tuning.evidence.resources, tuning.evidence.occupancy)) {
        if (value)
            blocks.push_back({fmt::format("{}: {}", name, *value)});
    }
    if (!tuning.evidence.countersNote.empty())
        blocks.push_back({"Counters: " + printable(tuning.evidence.countersNote), Style::Text, Tone::Muted});
    return blocks;
}

} // namespace

DevicePane::DevicePane(KernelBench& bench)
    : m_bench(bench), m_chart(new RooflineChart), m_caption(wrappedLabel("rooflineCaption")),
      m_limit(new PassageView("limitText")), m_sizes(new BarList("groupSizes", tr("Time by work-group size")))
{
    setObjectName("devicePages");
    setDocumentMode(true);
    m_caption->setContentsMargins(6, 0, 6, 3);
    m_caption->setForegroundRole(QPalette::PlaceholderText);
    QWidget* roofline = stackIn(new QWidget, {m_chart, m_caption}, m_chart);
    roofline->setBackgroundRole(QPalette::Base);
    roofline->setAutoFillBackground(true);
    addTab(roofline, tr("Roofline"));
    addTab(m_limit, tr("Limit"));
    addTab(m_sizes, tr("Work-group sizes"));
    m_sizes->setPlaceholder(tr("The sizes are timed after the rewrites."));
    m_limit->setPlaceholderText(tr("The limit is known at the end of the tuning."));
    connect(&bench, &KernelBench::changed, this, [this] {
        refreshRoofline();
        const std::shared_ptr<const Tuning> tuning = m_bench.isOpen() ? m_bench.original().measured : nullptr;
        if (std::exchange(m_shown, tuning) != tuning)
            refreshTuning();
    });
}

void DevicePane::changeEvent(QEvent* event)
{
    QTabWidget::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        refreshTuning();
}

void DevicePane::refreshRoofline()
{
    const Tuning* tuning = m_bench.tuning();
    if (!tuning) {
        m_chart->setContent(m_bench.limits(), {});
        return m_caption->setText(tr("The kernel gets its point once its lines are counted."));
    }
    std::vector<RooflineChart::Mark> marks;
    if (const std::optional<RooflinePoint> point = pointOnRoofline(*tuning))
        marks.push_back({toQString(m_bench.original().name), *point, true});
    const KernelVersion& chosen = m_bench.chosen();
    if (chosen.kind == KernelVersion::Kind::Edit && chosen.measured) {
        if (const std::optional<RooflinePoint> point = pointOnRoofline(*chosen.measured))
            marks.push_back({toQString(chosen.name), *point});
    }
    m_chart->setContent(m_bench.limits(), std::move(marks));
    m_caption->setText(toQString(describeRoofline(*tuning, m_bench.limits())));
    m_caption->setHidden(m_caption->text().isEmpty());
}

void DevicePane::refreshTuning()
{
    const bool isWhole = m_shown && !m_shown->candidates.empty();
    m_limit->setBlocks(isWhole ? blocksOfLimit(*m_shown) : std::vector<PassageView::Block>());
    m_sizes->setRows(isWhole ? rowsOfSizes(*m_shown) : std::vector<BarList::Row>());
}

} // namespace gapline
