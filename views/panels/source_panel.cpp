#include "views/panels/source_panel.h"

#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/store/function_names.h"
#include "views/panels/code_excerpt.h"
#include "views/panels/table_panels.h"
#include "views/panels/timed_pane.h"
#include "views/session/source_file.h"
#include "views/style/highlighter.h"
#include "views/style/icons.h"

#include <QEvent>
#include <QFileSystemWatcher>
#include <QHBoxLayout>
#include <QListWidget>
#include <QSplitter>
#include <QToolButton>

namespace gapline {
namespace {

enum Extra { KernelCode = -1, BuildLog = -2 };

/// The list is narrow, so a name keeps only its innermost scope.
QString titleOfFrame(const Frame& frame)
{
    if (frame.function.empty())
        return toQString(frame.shortPlace());
    const std::string whole = frame.shortFunction();
    std::string_view name = whole;
    while (!withoutOuterScope(withoutOuterScope(name)).empty())
        name = withoutOuterScope(name);
    return toQString(fmt::format("{}  {}", name, frame.shortPlace()));
}

struct TimedExcerpt {
    CodeExcerpt code{{}, -1};
    std::map<int64_t, LineTime> times; ///< By position in the code.
};

TimedExcerpt timedExcerptOf(const NumberedLines& lines, int64_t marked, const std::map<int64_t, LineTime>& times)
{
    TimedExcerpt excerpt;
    QStringList rows;
    for (const auto& [number, text] : lines) {
        if (!rows.isEmpty() && !lines.contains(number - 1))
            rows << "   …";
        if (number == marked)
            excerpt.code.second = static_cast<int>(rows.size());
        if (const auto time = times.find(number); time != times.end())
            excerpt.times[rows.size()] = time->second;
        rows << toQString(fmt::format("{:>4}  {}", number, text));
    }
    excerpt.code.first = rows.join('\n');
    return excerpt;
}

} // namespace

SourcePanel::SourcePanel(Session& session)
    : LazyPanel(session), m_choices(new QListWidget), m_caption(plainLabel("caption")),
      m_notice(wrappedLabel("sourceNotice")), m_code(new TimedPane), m_log(new TextPane), m_edit(new QToolButton),
      m_watcher(new QFileSystemWatcher(this))
{
    m_choices->setObjectName("frames");
    m_choices->setAccessibleName(tr("Call stack"));
    m_choices->setFrameShape(QFrame::NoFrame);
    m_choices->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_choices->setTextElideMode(Qt::ElideRight);
    m_caption->setContentsMargins(6, 3, 6, 3);
    m_caption->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_notice->setContentsMargins(6, 3, 6, 3);
    m_notice->setAutoFillBackground(true);
    m_notice->hide();
    m_code->setObjectName("code");
    m_log->setObjectName("buildLog");
    new Highlighter(m_code, Highlighter::Code);
    new Highlighter(m_log, Highlighter::BuildLog);
    m_edit->setObjectName("editFrame");
    m_edit->setText(tr("Edit"));
    m_edit->setToolTip(tr("Open this line in your editor"));
    m_edit->setIcon(iconOf(Icon::Edit));
    m_edit->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    m_edit->setAutoRaise(true);
    connect(m_edit, &QToolButton::clicked, this, [this] { emit m_session.editAsked(m_shownPlace); });
    auto* head = new QWidget;
    auto* headRow = new QHBoxLayout(head);
    headRow->setContentsMargins(0, 0, 0, 0);
    headRow->addWidget(m_caption, 1);
    headRow->addWidget(m_edit);
    auto* halves = new QSplitter;
    halves->addWidget(m_choices);
    halves->addWidget(stackIn(new QWidget, {head, m_notice, m_code, m_log}, m_code));
    halves->setSizes({1000, 2400});
    stackIn(this, {halves}, halves);
    setFocusProxy(m_choices);
    connect(m_watcher, &QFileSystemWatcher::fileChanged, this, &SourcePanel::showChosen);
    connect(&session, &Session::insightChanged, this, &LazyPanel::invalidate);
    connect(&session, &Session::selectionChanged, this, [this] { m_askedPlace.clear(); });
    connect(&session, &Session::frameAsked, this, [this](const std::string& place) {
        m_askedPlace = place;
        m_preferredExtra = 0;
        invalidate();
    });
    connect(&session, &Session::rangeChanged, this, [this] {
        if (m_session.isReady() && !m_session.timeline()->trace().samples.isEmpty())
            invalidate();
    });
    connect(m_choices, &QListWidget::currentRowChanged, this, [this](int row) {
        m_preferredExtra = row >= 0 ? std::min(0, m_choices->item(row)->data(Qt::UserRole).toInt()) : m_preferredExtra;
        showChosen();
    });
}

void SourcePanel::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange)
        invalidate();
}

void SourcePanel::refresh()
{
    const Session::Insight* insight = m_session.insight();
    m_stored = insight ? insight->stored : StoredDetails();
    m_kernel.clear();
    for (const Item& part : insight
                                ? std::vector{*m_session.selection(),
                                              m_session.timeline()->partnerOf(*m_session.selection()).value_or(Item())}
                                : std::vector<Item>())
        m_kernel = part.kind == Item::Command
                       ? m_session.timeline()->trace().names[m_session.timeline()->trace().commands[part.index].name]
                       : m_kernel;

    const QSignalBlocker quiet(m_choices);
    m_choices->clear();
    const auto add = [&](const QString& text, int what, bool isChosen) {
        auto* item = new QListWidgetItem(text, m_choices);
        item->setData(Qt::UserRole, what);
        if (isChosen || m_choices->count() == 1)
            m_choices->setCurrentItem(item);
        return item;
    };
    if (!m_stored.kernelSource.empty())
        add(tr("Kernel source"), KernelCode, false);
    if (!m_stored.kernelSource.empty() || !m_stored.buildOptions.empty() || !m_stored.buildLog.empty())
        add(tr("Build options and log"), BuildLog, m_preferredExtra == BuildLog);
    const bool keepsExtra = m_preferredExtra != 0 && m_choices->count() > 0;
    for (int i = 0; i < std::ssize(m_stored.stack); ++i) {
        const Frame& frame = m_stored.stack[static_cast<size_t>(i)];
        QFont bold = font();
        bold.setBold(frame.isSite);
        const bool isAsked = m_askedPlace.empty() ? frame.isSite : frame.place() == m_askedPlace;
        QListWidgetItem* item = add(titleOfFrame(frame), i, isAsked && !keepsExtra);
        item->setFont(bold);
        item->setToolTip(wrappedTooltip(toQString(frame.function + '\n' + frame.place())));
    }
    showChosen();
}

void SourcePanel::showChosen()
{
    m_reading.cancel();
    const int what = m_choices->currentItem() ? m_choices->currentItem()->data(Qt::UserRole).toInt() : INT_MAX;
    m_code->setVisible(what != BuildLog);
    m_log->setVisible(what == BuildLog);
    m_notice->hide();
    if (!m_watcher->files().isEmpty())
        m_watcher->removePaths(m_watcher->files());
    m_code->clear();
    m_code->setTimes({}, SampledTimes());
    m_edit->setEnabled(false);
    if (what == INT_MAX) {
        m_caption->setText(m_session.selection() ? tr("The trace has no call stack or source for this.")
                                                 : tr("Select a call, a command or a gap to see its source."));
    } else if (what == BuildLog) {
        m_caption->setText(m_stored.buildOptions.empty() ? tr("Built with no options")
                                                         : tr("Options: %1").arg(toQString(m_stored.buildOptions)));
        showExcerpt(m_log, trimmed(m_stored.buildLog).empty() ? std::pair(tr("The build log is empty."), -1)
                                                              : excerptOf(m_stored.buildLog, 0));
    } else if (what == KernelCode) {
        m_caption->setText(tr("The source that the program gave to OpenCL"));
        m_reading.start(
            {},
            [this, source = m_stored.kernelSource, name = m_kernel](const Job&) -> LatestJob::Delivery {
                return [this, excerpt = excerptOfKernel(source, name)] { showExcerpt(m_code, excerpt); };
            },
            [](const QString&) {});
    } else {
        showFrame(m_stored.stack[static_cast<size_t>(what)]);
    }
}

void SourcePanel::showNotice(const QString& text)
{
    QPalette tinted;
    tinted.setColor(QPalette::Window, blend(palette().color(QPalette::Base), colourOf(Tone::Caution), 0.16));
    m_notice->setPalette(tinted);
    m_notice->setText(text);
    m_notice->setVisible(!text.isEmpty());
}

void SourcePanel::showFrame(const Frame& frame)
{
    if (frame.file.empty())
        return m_caption->setText(
            tr("%1 has no line numbers. Build it with -g to get them.").arg(toQString(baseName(frame.module))));
    m_reading.start(
        {},
        [this, frame, timeline = m_session.timeline(),
         range = m_session.range().value_or(TimeRange())](const Job&) -> LatestJob::Delivery {
            const HostSource source = findHostSource(timeline->trace(), frame);
            const TimedExcerpt excerpt = timedExcerptOf(
                source.lines, frame.line,
                source.isAsItRan ? timeLines(timeline->profile(), frame.file, range) : std::map<int64_t, LineTime>());
            return [this, frame, source, excerpt, sampled = SampledTimes(timeline->trace())] {
                const QString key =
                    tr("    Margin: sampled time%1, in colour while a device was idle").arg(scopeOf(m_session));
                m_code->setTimes(excerpt.times, sampled);
                m_caption->setText(toQString(frame.shortPlace()) + (excerpt.times.empty() ? "" : key));
                m_caption->setToolTip(plainTooltip(toQString(frame.place())));
                showNotice(toQString(source.notice));
                m_shownPlace = frame.place();
                m_edit->setEnabled(source.path.has_value());
                if (source.path)
                    m_watcher->addPath(toQString(*source.path));
                showExcerpt(m_code, excerpt.code);
            };
        },
        [this](const QString& message) { m_caption->setText(message); });
}

} // namespace gapline
