#include "views/panels/overview_panel.h"

#include "model/base/statistics.h"
#include "model/base/text.h"
#include "model/profile/verdict_text.h"
#include "views/style/bar_list.h"
#include "views/style/stage_bar.h"

#include <QEvent>
#include <QGridLayout>

namespace gapline {
namespace {

std::vector<BarList::Row> rowsOf(const Overview::List& list,
                                 const std::function<QColor(const Overview::Bar&)>& colourOf)
{
    std::vector<BarList::Row> rows;
    for (const Overview::Bar& bar : list.bars) {
        const QColor colour = bar.isUntimed ? gapline::colourOf(Look::Untimed) : colourOf(bar);
        rows.push_back(
            {toQString(bar.name.substr(0, 200)), toQString(formatDuration(bar.ns)),
             list.isUntraced ? toQString(formatShare(std::min(bar.ns, list.wholeNs), list.wholeNs)) : QString(),
             ratio(bar.ns, list.wholeNs), colour, toQString(bar.meaning)});
    }
    return rows;
}

} // namespace

OverviewPanel::OverviewPanel(Session& session)
    : LazyPanel(session), m_pathTitle(new QLabel), m_path(new StageBar),
      m_gains(new BarList("gains", tr("Most it could save"))), m_parts(new BarList("parts", tr("The run by part"))),
      m_causes(new BarList("causes", tr("Device idle, by cause"))),
      m_work(new BarList("work", tr("Device busy, by kernel")))
{
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    setFocusProxy(m_gains);
    m_path->setObjectName("pathBar");
    m_path->setFixedHeight(fontMetrics().height() + 5);
    embolden(m_pathTitle);
    m_pathTitle->setToolTip(tr("The chain of events that sets the time from the first command to the last"));
    auto* verdict = new QHBoxLayout;
    verdict->setContentsMargins(4, 0, 4, 1);
    verdict->setSpacing(8);
    verdict->addWidget(m_pathTitle);
    verdict->addWidget(m_path, 1);

    auto* grid = new QGridLayout(this);
    grid->setContentsMargins(6, 6, 6, 0);
    grid->setHorizontalSpacing(fontMetrics().height());
    grid->setVerticalSpacing(4);
    grid->addLayout(verdict, 0, 0, 1, 4);
    grid->setRowStretch(2, 1);
    const QString traced = tr("As traced, from the first command to the last.");
    int column = 0;
    for (const auto& [list, stretch, hint] :
         {std::tuple(
              m_gains, 4,
              tr("How much sooner the last command would end if this took no time. What tracing adds is left out.")),
          {m_parts, 7, tr("Click a part to limit the verdict, the findings and the tables to it.")},
          {m_causes, 5, traced},
          {m_work, 6, traced}}) {
        auto* title = new QLabel(list->accessibleName());
        title->setObjectName(list->objectName() + "Title");
        embolden(title);
        title->setContentsMargins(4, 0, 0, 0);
        title->setMinimumWidth(1);
        title->setToolTip(hint);
        grid->addWidget(title, 1, column);
        grid->addWidget(list, 2, column);
        grid->setColumnStretch(column++, stretch);
        list->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    }

    connect(&session, &Session::findingsChanged, this, [this] {
        m_job.cancel();
        m_overview.reset();
        invalidate();
    });
    connect(m_path, &StageBar::chosen, this, [this](size_t row) { follow(&Overview::path, row); });
    connect(m_gains, &BarList::chosen, this, [this](size_t row) { follow(&Overview::gains, row); });
    connect(m_causes, &BarList::chosen, this, [this](size_t row) { follow(&Overview::causes, row); });
    connect(m_work, &BarList::chosen, this, [this](size_t row) { follow(&Overview::work, row); });
    connect(m_parts, &BarList::chosen, this, &OverviewPanel::choosePart);
}

void OverviewPanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange && m_overview)
        present();
}

void OverviewPanel::refresh()
{
    if (!m_session.isReady())
        return present();
    const auto work = [this, timeline = m_session.timeline(),
                       excerpt = m_session.excerpt()](const Job& job) -> LatestJob::Delivery {
        return [this, overview = std::make_shared<const Overview>(timeline->profile(), excerpt.get(), job)] {
            m_overview = overview;
            present();
        };
    };
    m_job.start({}, work, [this](const QString& message) { emit m_session.failed(message); });
}

void OverviewPanel::present()
{
    // Where tracing has stretched the run, each list says on which side of that it is.
    const bool isStretched = m_overview && !m_overview->work.isUntraced;
    for (const auto& [list, stretchedTitle] : {std::pair(m_parts, tr("The run by part, untraced")),
                                               {m_causes, tr("Device idle, traced")},
                                               {m_work, tr("Device busy, traced")}})
        findChild<QLabel*>(list->objectName() + "Title")
            ->setText(isStretched ? stretchedTitle : list->accessibleName());
    using Bar = Overview::Bar;
    const auto listOf = [this](Overview::List Overview::*list) {
        return m_overview ? (*m_overview).*list : Overview::List();
    };
    const auto resourceColour = [](const Bar& bar) { return colourOf(lookOf(kResources[bar.key])); };
    std::vector<StageBar::Stage> stages;
    for (const Bar& bar : listOf(&Overview::path).bars) {
        const Look look = bar.isUntimed ? Look::Untimed : lookOf(kResources[bar.key]);
        stages.push_back({look, bar.ns, colourOf(look), toQString(bar.name)});
    }
    m_path->setStages(std::move(stages));
    const Analysis* excerpt = m_session.excerpt().get();
    const bool isCertain =
        m_overview && m_session.timeline()->profile().shown(excerpt).verdict.bound != Verdict::Unknown;
    const bool isEstimated = m_overview && m_session.timeline()->profile().isEstimated();
    m_pathTitle->setText(!isCertain    ? tr("Critical path, uncertain")
                         : isEstimated ? tr("Critical path, estimated")
                                       : tr("Critical path"));
    m_pathTitle->setHidden(m_path->isHidden());

    m_gains->setRows(rowsOf(listOf(&Overview::gains), resourceColour));
    m_parts->setRows(rowsOf(listOf(&Overview::parts), [this](const Bar& bar) {
        const Part& part = m_session.timeline()->profile().parts[bar.key];
        const bool isChosen = m_session.excerpt() ? m_session.range() == part.range : part.kind == Part::Steady;
        return isChosen ? colourOf(Tone::Accent) : colourOf(Tone::Muted);
    }));
    m_causes->setRows(
        rowsOf(listOf(&Overview::causes), [](const Bar& bar) { return colourOf(lookOf(kCauses[bar.key])); }));
    m_work->setRows(rowsOf(listOf(&Overview::work), [this](const Bar& bar) {
        const std::optional<size_t> slot = m_session.timeline()->kernelSlots().slotOf(bar.name);
        return bar.key && slot ? kernelColour(*slot) : colourOf(Look::Transfer);
    }));
    m_gains->setPlaceholder(m_overview ? tr("Too few commands have times to tell.") : QString());
    m_causes->setPlaceholder(m_overview ? tr("No idle time is known.") : QString());
    m_work->setPlaceholder(m_overview ? tr("No command has times.") : QString());
}

void OverviewPanel::follow(Overview::List Overview::*list, size_t row)
{
    if (m_overview)
        m_session.findEvents(((*m_overview).*list).bars[row].events);
}

void OverviewPanel::choosePart(size_t row)
{
    if (!m_overview)
        return;
    const TimeRange range = m_session.timeline()->profile().parts[m_overview->parts.bars[row].key].range;
    if (m_session.range() == range)
        return m_session.setRange(std::nullopt);
    m_session.setRange(range);
    emit m_session.rangeFramed(range);
}

} // namespace gapline
