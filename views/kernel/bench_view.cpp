#include "views/kernel/bench_view.h"

#include "model/base/text.h"
#include "views/kernel/action_button.h"
#include "views/kernel/device_pane.h"
#include "views/kernel/launch_chooser.h"
#include "views/kernel/passage_view.h"
#include "views/kernel/source_pane.h"
#include "views/kernel/stored_tuning_view.h"
#include "views/kernel/version_pane.h"
#include "views/panels/trial_plot.h"
#include "views/style/notice_bar.h"

#include <QHBoxLayout>
#include <QKeyEvent>
#include <QSplitter>
#include <QStackedWidget>

namespace gapline {
namespace {

QSplitter* splitPanes(Qt::Orientation orientation, QWidget* first, QWidget* second, int firstPercent)
{
    auto* splitter = new QSplitter(orientation);
    splitter->setChildrenCollapsible(false);
    splitter->addWidget(first);
    splitter->addWidget(second);
    splitter->setSizes({100 * firstPercent, 100 * (100 - firstPercent)});
    return splitter;
}

QHBoxLayout* addBenchRow(QVBoxLayout* column)
{
    auto* row = new QHBoxLayout;
    row->setContentsMargins(6, 3, 6, 3);
    row->setSpacing(8);
    column->addLayout(row);
    return row;
}

/// Of the edit in the editor, or else the best change, or else the costliest line.
std::pair<std::string, std::optional<Tone>> headlineOfBench(const KernelBench& bench)
{
    if (!bench.isOpen())
        return {};
    const KernelVersion& edit = bench.inEditor();
    const KernelVersion* version = edit.kind == KernelVersion::Kind::Edit ? &edit : bench.best();
    if (version) {
        const std::optional<FixTrial>& trial = version->trial;
        const Tone tone = trial ? toneOf(*trial) : toneOf(version->merit);
        const std::string text = trial ? fmt::format("{}. {}", version->name, describeInProgram(*trial))
                                       : fmt::format("{}: {}", version->name, version->verdict);
        const bool hasCondition = trial ? !trial->condition.empty() : !version->condition.empty();
        if (tone == Tone::Good && hasCondition)
            return {text + " It is safe only under a condition.", tone};
        return {text, tone == Tone::Muted ? std::nullopt : std::optional(tone)};
    }
    const std::vector<Passage> passages = bench.tuning() ? describeLines(*bench.tuning()) : std::vector<Passage>();
    return {passages.empty() ? printable(bench.kernel()) : passages[0].text, std::nullopt};
}

} // namespace

BenchView::BenchView(Session& session, KernelBench& bench, const BenchActions& actions)
    : m_bench(bench), m_chooser(new LaunchChooser(session)), m_notice(new NoticeBar),
      m_headline(wrappedLabel("benchHeadline")), m_activity(plainLabel("benchActivity")),
      m_stop(buttonFor(actions.stop)), m_empty(wrappedLabel("benchEmpty")),
      m_stored(new StoredTuningView(session, [this] { showPage(); })), m_pages(new QStackedWidget)
{
    setObjectName("bench");
    embolden(m_headline, 1.15);
    m_headline->setMinimumHeight(m_stop->sizeHint().height());
    m_headline->setMaximumHeight(3 * m_headline->fontMetrics().height());
    m_activity->setForegroundRole(QPalette::PlaceholderText);
    m_empty->setAlignment(Qt::AlignCenter);
    m_empty->setForegroundRole(QPalette::PlaceholderText);
    m_pages->addWidget(m_empty);
    m_pages->addWidget(createPanes(actions));
    m_pages->addWidget(m_stored);

    auto* column = new QVBoxLayout(this);
    column->setContentsMargins(0, 0, 0, 0);
    column->setSpacing(0);
    QHBoxLayout* choice = addBenchRow(column);
    choice->addWidget(buttonFor(actions.leave));
    choice->addWidget(m_chooser, 1);
    choice->addWidget(buttonFor(actions.tune));
    QHBoxLayout* answer = addBenchRow(column);
    answer->addWidget(m_headline, 1);
    answer->addWidget(m_activity);
    answer->addWidget(m_stop);
    column->addWidget(m_notice);
    column->addWidget(m_pages, 1);
    setActivity({});

    connect(&bench, &KernelBench::changed, this, &BenchView::refresh);
    connect(m_chooser, &LaunchChooser::chosen, this, [this] { m_stored->showKernelOf(m_chooser->launch()); });
    connect(&bench, &KernelBench::opened, this, [this] {
        showPage();
        setFocusProxy(m_bench.isOpen() ? m_source : nullptr);
        if (isVisible())
            setFocus();
    });
}

QWidget* BenchView::createPanes(const BenchActions& actions)
{
    auto* explanation = new PassageView("lineText");
    m_source = new SourcePane(m_bench, actions.timeEdit, explanation);
    QWidget* below = splitPanes(Qt::Horizontal, explanation, new DevicePane(m_bench), 50);
    return splitPanes(Qt::Horizontal, splitPanes(Qt::Vertical, m_source, below, 62),
                      new VersionPane(m_bench, {actions.load, actions.tryIt, actions.save}), 62);
}

void BenchView::setActivity(const QString& text)
{
    constexpr int kMostCharacters = 64;
    m_activity->setText(
        fontMetrics().elidedText(text, Qt::ElideMiddle, kMostCharacters * fontMetrics().averageCharWidth()));
    m_stop->setHidden(text.isEmpty());
    m_empty->setText(text.isEmpty() ? tr("Choose a kernel and a launch, and press Tune.\nGapline captures that launch, "
                                         "and shows what each line costs and what makes it faster.")
                                    : tr("The source appears here when the program has ended."));
    showPage();
}

void BenchView::showPage()
{
    const bool isCapturing = !m_stop->isHidden();
    if (m_bench.isOpen())
        m_pages->setCurrentIndex(1);
    else if (m_stored->hasTuning() && !isCapturing)
        m_pages->setCurrentWidget(m_stored);
    else
        m_pages->setCurrentWidget(m_empty);
}

void BenchView::setShowsSubject(bool shows)
{
    if (std::exchange(m_showsSubject, shows) != shows)
        refresh();
}

void BenchView::refresh()
{
    const auto [text, tone] = headlineOfBench(m_bench);
    const QString subject =
        tr("Still on the bench: an earlier capture of %1. ").arg(toQString(printable(m_bench.kernel())));
    m_headline->setText((m_showsSubject ? subject : QString()) + toQString(text));
    QPalette toned;
    if (tone)
        toned.setColor(QPalette::WindowText, colourOf(*tone));
    m_headline->setPalette(toned);
}

bool BenchView::event(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        refresh();
    if (event->type() != QEvent::ShortcutOverride)
        return QWidget::event(event);
    // The timeline's plain keys would act on what cannot be seen.
    const auto* key = static_cast<QKeyEvent*>(event);
    const bool isPlain = !key->modifiers().testAnyFlags(Qt::ControlModifier | Qt::AltModifier);
    event->setAccepted(isPlain && key->key() < Qt::Key_Escape && key->key() != Qt::Key_Question);
    return event->isAccepted();
}

} // namespace gapline
