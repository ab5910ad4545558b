#include "views/kernel/version_pane.h"

#include "model/base/text.h"
#include "model/report/trial_report.h"
#include "model/report/tuning_report.h"
#include "views/kernel/action_button.h"
#include "views/kernel/passage_view.h"
#include "views/panels/trial_plot.h"

#include <QAction>
#include <QEvent>
#include <QHBoxLayout>
#include <QHeaderView>
#include <QSplitter>
#include <QTreeWidget>

namespace gapline {
namespace {

enum VersionColumn : uint8_t { NameColumn, TimeColumn, GainColumn, CheckColumn, TrialColumn };

QString gainInProgram(const FixTrial& trial)
{
    if (trial.outcome != FixTrial::Faster || !trial.part)
        return FixTrial::kOutcomes[trial.outcome];
    return toQString(speedUpOf(trial.part->beforeNs, trial.part->beforeNs - trial.part->savedNs)) + "×";
}

Tone toneOfCheck(const KernelVersion& version)
{
    using Merit = KernelVersion::Merit;
    if (version.merit == Merit::FasterIf)
        return Tone::Caution;
    return toneOf(version.merit);
}

void fillVersionRow(QTreeWidgetItem& row, const KernelVersion& version, bool isInEditor)
{
    row.setText(NameColumn, toQString(version.name));
    row.setToolTip(NameColumn, wrappedTooltip(toQString(version.name + ": " + version.verdict)));
    QFont font = row.treeWidget()->font();
    font.setBold(isInEditor);
    row.setFont(NameColumn, font);
    const bool isOffered =
        version.kind != KernelVersion::Kind::Rewrite || version.merit != KernelVersion::Merit::NotTimed;
    row.setForeground(NameColumn, isOffered ? QBrush() : colourOf(Tone::Muted));
    row.setText(TimeColumn, version.ns > 0 ? toQString(formatDuration(version.ns)) : QString());
    row.setText(GainColumn, toQString(version.gain));
    row.setForeground(GainColumn, colourOf(toneOf(version.merit)));
    row.setText(CheckColumn, toQString(version.check));
    row.setForeground(CheckColumn, colourOf(toneOfCheck(version)));
    row.setText(TrialColumn, version.trial ? gainInProgram(*version.trial) : QString());
    if (version.trial)
        row.setForeground(TrialColumn, colourOf(toneOf(*version.trial)));
    // The style leaves no room around a cell's text.
    const QFontMetrics metrics = row.treeWidget()->fontMetrics();
    for (int column = NameColumn; column <= TrialColumn; ++column)
        row.setSizeHint(column, {metrics.horizontalAdvance(row.text(column)) + 16, metrics.height() + 4});
}

} // namespace

VersionPane::VersionPane(KernelBench& bench, const QList<QAction*>& actions)
    : m_bench(bench), m_list(new QTreeWidget), m_plot(new TrialPlot), m_details(new PassageView("versionText"))
{
    m_plot->hide();
    auto* plotHolder = stackIn(new QWidget, {m_plot}, m_plot);
    plotHolder->layout()->setContentsMargins(6, 0, 6, 0);
    m_list->setObjectName("versions");
    m_list->setAccessibleName(tr("Versions"));
    m_list->setHeaderLabels({tr("Version"), tr("Time"), tr("Gain"), tr("Check"), tr("In the program")});
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setAllColumnsShowFocus(true);
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->setMinimumSize(1, 1);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setMinimumSectionSize(fontMetrics().horizontalAdvance("8888 ms") + 12);
    m_list->header()->setSectionsMovable(false);
    m_list->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
    m_list->header()->setSectionResizeMode(NameColumn, QHeaderView::Stretch);

    auto* buttons = new QWidget;
    auto* row = new QHBoxLayout(buttons);
    row->setContentsMargins(6, 3, 6, 3);
    for (QAction* action : actions)
        row->addWidget(buttonFor(action));
    row->addStretch();
    auto* halves = new QSplitter(Qt::Vertical);
    halves->setChildrenCollapsible(false);
    halves->addWidget(m_list);
    halves->addWidget(stackIn(new QWidget, {buttons, plotHolder, m_details}, m_details));
    halves->setSizes({1000, 2300});
    stackIn(this, {halves}, halves);
    setFocusProxy(m_list);

    connect(&bench, &KernelBench::changed, this, &VersionPane::refresh);
    connect(m_list, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
        if (item)
            m_bench.choose(item->text(NameColumn).toStdString());
    });
    connect(m_list, &QTreeWidget::itemDoubleClicked, actions.first(), &QAction::trigger);
}

void VersionPane::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        refresh();
}

/// The rows are kept, since a click on one leads here.
void VersionPane::refresh()
{
    const QSignalBlocker quiet(m_list);
    const std::vector<KernelVersion>& versions = m_bench.versions();
    while (m_list->topLevelItemCount() > std::ssize(versions))
        delete m_list->topLevelItem(0);
    while (m_list->topLevelItemCount() < std::ssize(versions))
        new QTreeWidgetItem(m_list);
    for (size_t i = 0; i < versions.size(); ++i) {
        QTreeWidgetItem* row = m_list->topLevelItem(static_cast<int>(i));
        fillVersionRow(*row, versions[i], &versions[i] == &m_bench.inEditor());
        if (&versions[i] == &m_bench.chosen())
            m_list->setCurrentItem(row);
    }
    const auto isTried = [](const KernelVersion& version) { return version.trial.has_value(); };
    m_list->setColumnHidden(TrialColumn, std::ranges::none_of(versions, isTried));
    if (m_bench.isOpen())
        describeChosen();
}

void VersionPane::describeChosen()
{
    using Style = PassageView::Block::Style;
    const KernelVersion& version = m_bench.chosen();
    std::vector<PassageView::Block> blocks;
    const FixTrial* live = m_bench.liveTrial();
    const FixTrial drawn = live ? *live : version.trial.value_or(FixTrial());
    m_plot->setTrial(drawn, live != nullptr);
    m_plot->setVisible(!drawn.pairs.empty());
    if (live) {
        blocks.push_back({describeLiveTrial(*live).toStdString(), Style::Lead});
    } else if (const std::optional<FixTrial>& trial = version.trial) {
        blocks.push_back({describeInProgram(*trial), Style::Lead, toneOf(*trial)});
        for (std::string& paragraph : paragraphsOf(*trial))
            blocks.push_back({std::move(paragraph)});
    }
    if (!version.verdict.empty())
        blocks.push_back({version.verdict, Style::Lead});
    for (const std::string& paragraph : version.paragraphs)
        blocks.push_back({paragraph});
    if (!version.buildLog.empty())
        blocks.push_back({version.buildLog, Style::Code});
    if (!version.hostCode.empty()) {
        blocks.push_back({"It needs this change on the host:", Style::Text, Tone::Caution});
        blocks.push_back({version.hostCode, Style::Code});
    }
    const Tuning none;
    for (std::string& sentence : describePatch(m_bench.tuning() ? *m_bench.tuning() : none, version.kernel.patch))
        blocks.push_back({std::move(sentence), Style::Text, Tone::Caution});
    blocks.push_back({version.kernel.patch.diff, Style::Diff});
    m_details->setBlocks(std::move(blocks));
}

} // namespace gapline
