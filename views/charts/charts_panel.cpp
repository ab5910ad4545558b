#include "views/charts/charts_panel.h"

#include "views/charts/chart_view.h"
#include "views/panels/table_panels.h"
#include "views/style/notice_bar.h"

#include <QComboBox>
#include <QHBoxLayout>

namespace gapline {
namespace {

enum Kind { Idle, FirstStage, LastStage = FirstStage + 2, Duration, Bandwidth };
constexpr size_t kMaxSubjects = 200;

/// One for each series.
std::vector<QColor> coloursFor(int kind, const QColor& subject)
{
    std::vector<QColor> colours;
    if (kind == Idle) {
        for (const Cause cause : kCauses)
            colours.push_back(colourOf(lookOf(cause)));
    } else if (kind == Bandwidth) {
        // Kinds of transfer, which must not look like anything on the timeline.
        colours = {colourOf(Look::Transfer), 0xFFB347, 0x3FD0C9, 0x7D3CF0, 0x9CC23A, 0xF06AD0};
    } else if (kind == Duration) {
        colours = {subject, colourOf(Tone::Muted)};
    } else {
        constexpr std::array kStages{Look::QueuedToSubmit, Look::SubmitToStart, Look::Kernel};
        colours = {colourOf(kStages[static_cast<size_t>(kind - FirstStage)])};
    }
    return colours;
}

} // namespace

ChartsPanel::ChartsPanel(Session& session, Topic topic)
    : LazyPanel(session), m_topic(topic), m_kind(new QComboBox), m_subject(new QComboBox),
      m_caption(plainLabel("chartCaption")), m_view(new ChartView)
{
    m_kind->setObjectName("chartKind");
    m_kind->setAccessibleName(tr("Chart"));
    if (topic == Host)
        m_kind->addItem(tr("Idle time by cause"), Idle);
    if (topic == Memory)
        m_kind->addItem(tr("Rate against size"), Bandwidth);
    m_kind->addItem(tr("Duration over time"), Duration);
    if (topic == Kernels) {
        m_kind->addItem(tr("Commands by running time"), LastStage);
        m_kind->addItem(tr("Commands by time queued"), FirstStage);
        m_kind->addItem(tr("Commands by time submitted"), FirstStage + 1);
    }
    m_subject->setObjectName("chartSubject");
    m_subject->setAccessibleName(tr("Kernel or function"));
    m_subject->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    m_subject->setMinimumContentsLength(18);
    m_caption->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    auto* controls = new QWidget;
    auto* row = new QHBoxLayout(controls);
    row->setContentsMargins(4, 3, 4, 3);
    row->addWidget(m_kind);
    row->addWidget(m_subject);
    row->addWidget(m_caption, 1);
    stackIn(this, {controls, m_view}, m_view);
    setFocusProxy(m_kind);

    connect(&session, &Session::timelineChanged, this, &ChartsPanel::listSubjects);
    connect(&session, &Session::selectionChanged, this, &ChartsPanel::followSelection);
    connect(&session, &Session::rangeChanged, this, &LazyPanel::invalidate);
    connect(m_kind, &QComboBox::currentIndexChanged, this, &LazyPanel::invalidate);
    connect(m_subject, &QComboBox::currentIndexChanged, this, &LazyPanel::invalidate);
    connect(m_view, &ChartView::pointed, this,
            [this](const QString& text) { m_caption->setText(text.isEmpty() ? m_hint : text); });
    connect(m_view, &ChartView::chosen, this, [this](const EventFinder& finder) {
        if (m_charted.lock() == m_session.timeline())
            m_session.findEvents(finder);
    });
}

void ChartsPanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        invalidate();
}

int ChartsPanel::kind() const
{
    return m_kind->currentData().toInt();
}

void ChartsPanel::listSubjects()
{
    {
        const QSignalBlocker quiet(m_subject);
        const QString chosen = m_subject->currentText();
        m_subject->clear();
        const Totals* totals = m_session.isReady() ? &m_session.timeline()->profile().totals : nullptr;
        const auto list = std::array{&Totals::kernels, &Totals::functions, &Totals::transfers}[m_topic];
        for (size_t i = 0; totals && i < std::min((totals->*list).size(), kMaxSubjects); ++i)
            m_subject->addItem(toQString((totals->*list)[i].name));
        m_subject->setCurrentText(chosen);
    }
    invalidate();
}

void ChartsPanel::followSelection()
{
    const std::optional<Item>& item = m_session.selection();
    if (!item || item->kind > Item::Command)
        return;
    const Trace& trace = m_session.timeline()->trace();
    const QSignalBlocker quiet(kind() != Duration ? m_subject : nullptr);
    const Index command = item->kind == Item::Call ? trace.calls[item->index].command() : item->index;
    if (m_topic == Host && item->kind == Item::Call)
        m_subject->setCurrentText(toQString(trace.nameOf(trace.calls[item->index])));
    else if (command != kNoIndex)
        m_subject->setCurrentText(toQString(trace.names[trace.commands[command].name]));
}

void ChartsPanel::refresh()
{
    const int kind = this->kind();
    m_subject->setVisible(kind == Duration);
    m_job.cancel();
    if (!m_session.isReady())
        return m_view->show({}, {});
    const auto work = [this, kind, timeline = m_session.timeline(), range = m_session.range().value_or(TimeRange()),
                       name = m_subject->currentText().toStdString()](const Job& job) -> LatestJob::Delivery {
        const Profile& profile = timeline->profile();
        Chart chart = kind == Idle        ? idleChart(profile, range, job)
                      : kind == Duration  ? durationChart(profile, range, name, job)
                      : kind == Bandwidth ? bandwidthChart(profile, range, job)
                                          : stageChart(profile, range, static_cast<Stamp>(kind - FirstStage), job);
        return [this, kind, timeline, name, chart = std::move(chart)] {
            m_hint = chart.marks.empty() ? tr("The trace has nothing for this chart%1.").arg(scopeOf(m_session))
                                         : tr("Click a %1 to go to its events%2.")
                                               .arg(chart.hasBars ? tr("bar") : tr("point"), scopeOf(m_session));
            m_caption->setText(m_hint);
            m_charted = timeline;
            const std::optional<size_t> slot = timeline->kernelSlots().slotOf(name);
            m_view->show(chart, coloursFor(kind, slot ? kernelColour(*slot)
                                                      : colourOf(m_topic == Host ? Look::Enqueue : Look::Transfer)));
        };
    };
    m_job.start(tr("Charting"), work, [this](const QString& message) { m_caption->setText(asSentence(message)); });
}

} // namespace gapline
