#include "app/gui/trace_document.h"

#include "model/base/text.h"
#include "model/compare/comparison.h"
#include "model/open/open.h"
#include "model/open/own_code_copy.h"
#include "model/report/report.h"
#include "model/store/output_file.h"
#include "views/session/finding_key.h"
#include "views/style/look.h"

#include <QFileInfo>
#include <QRegularExpression>
#include <QSettings>

namespace gapline {
namespace {

constexpr int kMinReloadMs = 200;
constexpr int kPausePerLoadTime = 4; // Following a run then takes at most a fifth of a core from the target.
constexpr qsizetype kMaxSummaryLength = 40'000;
constexpr qsizetype kMaxRecent = 8;

/// "solver.2.gapline" for "solver.3.gapline", or the nearest before that which exists.
QString earlierSiblingOf(const QString& path)
{
    static const QRegularExpression kNumbered("^(.*)\\.(\\d{1,6})\\.gapline$");
    const QRegularExpressionMatch match = kNumbered.match(path);
    for (int number = match.captured(2).toInt() - 1, tries = 0; number >= 0 && tries < 100; --number, ++tries) {
        if (QString earlier = QString("%1.%2.gapline").arg(match.captured(1), QString::number(number));
            QFileInfo::exists(earlier))
            return earlier;
    }
    return {};
}

/// Empty for what the list of recent traces cannot open again.
QString recentPathOf(const std::vector<std::string>& names)
{
    return names.size() == 1 && names[0] == printable(names[0]) ? QFileInfo(toQString(names[0])).absoluteFilePath()
                                                                : QString();
}

int64_t mostCallsToLoad()
{
    return std::max<int64_t>(1,
                             QSettings().value("window/mostCalls", qlonglong{TraceDocument::kMostCalls}).toLongLong());
}

/// The whole trace, if it has no such range.
Trace loadOneRange(const std::shared_ptr<const TraceSource>& source, const TraceRanges& cut, size_t index,
                   int64_t mostCalls, const Job& job)
{
    if (index >= cut.ranges.size())
        return loadTrace(source, job);
    Trace trace = loadTraceRange(source, cut.ranges[index], job);
    std::string size = formatCount(cut.callCount, "call");
    if (cut.sampleCount > 0)
        size += fmt::format(" and {}, each the size of {} calls", formatCount(cut.sampleCount, "sample"),
                            TraceRanges::kCallsPerSample);
    trace.warnings.insert(
        trace.warnings.begin(),
        fmt::format("This is range {} of {} of the run: the trace has {}, and the window loads about {} at a time. "
                    "Times, the verdict and the findings are those of this range alone.",
                    index + 1, cut.ranges.size(), size, formatCount(mostCalls)));
    return trace;
}

/// The user goes on stepping through a finding from the same occurrence, wherever the change puts it in the ranking.
void keepingShownFinding(Session& session, const std::function<void()>& change)
{
    const std::optional<size_t> index = session.shownFinding();
    if (!index)
        return change();
    const FindingKey key(session.findings()[*index]);
    const size_t position = session.eventPosition();
    change();
    if (const std::optional<size_t> same = key.findIn(session.findings()))
        session.resumeFinding(*same, position);
}

/// Off the GUI thread, since it may copy a folder.
RunEntry entryOfLaunch(const Trace& trace, const RecordOptions& launch, const KeptFolder* earlier)
{
    RunEntry entry(trace);
    entry.launch = launch;
    // A program that runs on may be writing there.
    if (launch.sshHost.empty() && !launch.folder.empty() && trace.exitStatus)
        entry.kept = KeptFolder::keep(launch.folder, earlier);
    return entry;
}

} // namespace

TraceDocument::TraceDocument()
{
    m_reloadTimer.setSingleShot(true);
    connect(&m_reloadTimer, &QTimer::timeout, this, [this] {
        load([path = m_followed](const Job&) { return std::make_shared<const TraceSource>(path); }, Load::Growing);
    });
}

TraceDocument::~TraceDocument()
{
    stopFollowing();
}

QString TraceDocument::path() const
{
    return m_session.timeline() ? toQString(m_session.timeline()->trace().source->name()) : QString();
}

QStringList TraceDocument::recent()
{
    return QSettings().value("window/recent").toStringList();
}

void TraceDocument::remember(const QString& path)
{
    QStringList paths = recent();
    paths.removeAll(path);
    paths.prepend(path);
    QSettings().setValue("window/recent", paths.mid(0, kMaxRecent));
    emit recentChanged();
}

void TraceDocument::open(const QStringList& paths)
{
    std::vector<std::string> names;
    for (const QString& path : paths)
        names.push_back(path.toStdString());
    openFiles(names);
}

void TraceDocument::openFiles(const std::vector<std::string>& paths)
{
    emit status(tr("Loading %1…").arg(toQString(printable(paths[0]))));
    // A wrong name is refused for the trace that it was given with. Later ones may be of other programs.
    const auto own = std::exchange(m_hasOpenedAny, true) ? copyWithOwnCode : requireOwnCode;
    load([paths, own, names = m_ownCode](const Job& job) { return own(openSources(paths, job), names, job).source; },
         Load::Saved, 0, recentPathOf(paths));
}

void TraceDocument::openRun(size_t index)
{
    const RunEntry& run = m_runs.entries()[index];
    if (&run != m_runs.shown())
        load([source = run.source](const Job&) { return source; }, Load::Saved);
}

void TraceDocument::describeShown(LaunchDialog::Errand& errand) const
{
    const Trace& trace = m_session.timeline()->trace();
    errand.commandLine = trace.commandLine;
    errand.folder = trace.folder.empty() ? QFileInfo(path()).absolutePath().toStdString() : trace.folder;
    if (m_runs.shown())
        errand.launch = m_runs.shown()->launch;
    if (!errand.launch)
        errand.explanation += tr(" A trace stores no environment variables, so add those that the program needs.");
}

void TraceDocument::beginRun(const RecordOptions& launch)
{
    m_loading.cancel();
    m_launch = launch;
    m_runs.showNone();
    m_session.activity().endTrials();
    m_ranges = {};
    m_session.setTimeline(nullptr);
    emit changed({});
}

void TraceDocument::follow(const std::string& path)
{
    m_followed = path;
    m_reloadTimer.start(kMinReloadMs);
}

void TraceDocument::stopFollowing()
{
    m_followed.clear();
    m_reloadTimer.stop();
    m_loading.cancel();
}

void TraceDocument::openRecorded(const std::string& path)
{
    load([path](const Job& job) { return openSources({path}, job); }, Load::Recorded, 0, recentPathOf({path}));
}

void TraceDocument::openTried(const std::string& path, Pair pair, const std::shared_ptr<const TraceSource>& original)
{
    m_tried = std::move(pair);
    const bool isShown = m_session.isReady() && this->path() == toQString(original ? original->name() : path);
    load([path](const Job& job) { return openSources({path}, job); }, isShown ? Load::Measured : Load::Tried,
         isShown ? m_loadedRange : 0, recentPathOf({path}));
}

void TraceDocument::compareTried()
{
    const auto work = [this, pair = m_tried, mostCalls = mostCallsToLoad()](const Job& job) -> LatestJob::Delivery {
        const auto loadFirstRange = [&](const std::string& path) {
            const std::shared_ptr<const TraceSource> source = openSource(path, job);
            return loadOneRange(source, cutIntoRanges(*source, mostCalls), 0, mostCalls, job);
        };
        const auto after = shared(std::make_unique<Timeline>(loadFirstRange(pair.after), job));
        const auto before = shared(std::make_unique<Timeline>(loadFirstRange(pair.before), job, after.get()));
        return [=, this, comparison = std::make_shared<Comparison>(before->profile(), after->profile())] {
            keepingShownFinding(m_session, [&] { m_session.setComparison(comparison, before, after); });
            emit compared();
        };
    };
    if (!m_tried.after.empty())
        m_loading.start(tr("Comparing"), work, [this](const QString& message) { emit loadFailed(message); });
}

void TraceDocument::loadRange(size_t index)
{
    load([source = m_session.timeline()->trace().source](const Job&) { return source; }, Load::Saved, index);
}

void TraceDocument::load(const Opener& openSource, Load kind, size_t range, const QString& recentPath)
{
    const auto loadAgain = [this] {
        m_reloadTimer.start(std::max(kMinReloadMs, kPausePerLoadTime * static_cast<int>(m_loading.elapsedMs())));
    };
    const auto work = [=, this, mostCalls = mostCallsToLoad(), launch = m_launch,
                       kept = m_runs.latestKeptFolder()](const LatestJob::Task& task) -> LatestJob::Delivery {
        const std::shared_ptr<const TraceSource> source = openSource(task);
        bool hasSketch = false;
        if (kind == Load::Saved) {
            auto [outline, summaries] = loadOutline(source);
            hasSketch = !summaries.empty();
            if (hasSketch)
                task.post([this, sketch = shared(std::make_unique<Timeline>(std::move(outline), summaries))] {
                    m_ranges = {};
                    m_runs.showNone();
                    present(sketch, {}, true);
                });
        }
        const TraceRanges cut = cutIntoRanges(*source, mostCalls);
        // Of a running program, the latest.
        const size_t index = kind == Load::Growing && !cut.ranges.empty() ? cut.ranges.size() - 1 : range;
        const auto timeline =
            shared(std::make_unique<Timeline>(loadOneRange(source, cut, index, mostCalls, task), task));
        std::optional<RunEntry> entry;
        if (kind == Load::Recorded && launch)
            entry = entryOfLaunch(timeline->trace(), *launch, kept.get());
        else if (kind != Load::Growing && kind != Load::Measured)
            entry.emplace(timeline->trace());
        return [=, this,
                summary = toQString(textReport(timeline->profile(), Markup::Terminal, true)).left(kMaxSummaryLength)] {
            if (!recentPath.isEmpty())
                remember(recentPath);
            m_ranges = cut;
            m_loadedRange = index;
            if (kind == Load::Measured)
                return presentMeasured(timeline, summary);
            if (entry)
                m_runs.show(*entry);
            if (kind == Load::Tried)
                m_session.activity().endTrials();
            present(timeline, summary, (kind == Load::Saved || kind == Load::Tried) && !hasSketch);
            if (kind == Load::Growing)
                loadAgain();
            else if (kind == Load::Recorded)
                emit recorded();
            else
                emit opened();
            if (kind == Load::Tried)
                compareTried();
        };
    };
    m_loading.start(kind == Load::Growing ? QString() : tr("Loading"), work, [=, this](const QString& message) {
        if (kind == Load::Growing)
            return loadAgain();
        if (kind == Load::Saved)
            emit status({});
        if (kind == Load::Tried || kind == Load::Measured)
            m_session.activity().endTrials();
        if (m_session.timeline() && !m_session.isReady()) {
            m_session.setTimeline(nullptr);
            emit changed({});
        }
        emit loadFailed(message);
    });
}

void TraceDocument::present(const std::shared_ptr<const Timeline>& timeline, const QString& summary, bool isNew)
{
    if (isNew) {
        m_session.setTimeline(timeline);
        emit replaced();
    } else {
        m_session.updateTimeline(timeline);
    }
    emit changed(summary);
}

void TraceDocument::presentMeasured(const std::shared_ptr<const Timeline>& timeline, const QString& summary)
{
    m_runs.moveShown(timeline->trace().source);
    m_session.activity().endTrials();
    keepingShownFinding(m_session, [&] { present(timeline, summary, false); });
    emit measured();
    compareTried();
}

void TraceDocument::compareWith(const QString& path)
{
    compareWith([name = path.toStdString(), names = m_ownCode](const Job& job) {
        return copyWithOwnCode(openSource(name, job), names, job).source;
    });
}

bool TraceDocument::compareWithBaseline()
{
    if (const RunEntry* baseline = m_runs.baseline(); baseline && baseline != m_runs.shown()) {
        compareWith([source = baseline->source](const Job&) { return source; });
        return true;
    }
    const QString sibling = earlierSiblingOf(path());
    if (!sibling.isEmpty())
        compareWith(sibling);
    return !sibling.isEmpty();
}

void TraceDocument::compareWith(const Opener& openBefore)
{
    const auto work = [this, openBefore, after = m_session.timeline(), mostCalls = mostCallsToLoad(),
                       isRange = m_loadedRange<m_ranges.ranges.size(), isWhole = m_loadedRange> 0 &&
                                 m_loadedRange == m_ranges.ranges.size(),
                       index = m_loadedRange](const Job& job) -> LatestJob::Delivery {
        const std::shared_ptr<const TraceSource> source = openBefore(job);
        const TraceRanges cut = isWhole ? TraceRanges() : cutIntoRanges(*source, mostCalls);
        const auto before = shared(std::make_unique<Timeline>(
            loadOneRange(source, cut, std::min(index, cut.ranges.size() - 1), mostCalls, job), job, after.get()));
        const auto comparison = std::make_shared<Comparison>(before->profile(), after->profile());
        if (isRange || !cut.ranges.empty())
            comparison->warnings.emplace_back(
                "A trace is too large to load whole, so compare the rounds and not the totals.");
        return [this, comparison, before] {
            m_session.setComparison(comparison, before);
            emit compared();
        };
    };
    m_loading.start(tr("Comparing"), work, [this](const QString& message) { emit loadFailed(message); });
}

void TraceDocument::save(const QString& title, const QString& path, bool isTrace, const Save& write)
{
    const auto work = [=, this, timeline = m_session.timeline()](const Job& job) -> LatestJob::Delivery {
        const auto readers = isTrace ? OutputFile::Readers::Owner : OutputFile::Readers::AsUsual;
        OutputFile output(path.toStdString(), true, readers);
        write(*timeline, output, job);
        output.keep();
        return [=, this] {
            emit status(tr("Saved %1").arg(path));
            // From here on the copy is the trace, so that notes can go into it.
            if (isTrace && timeline == m_session.timeline())
                open({path});
        };
    };
    m_saving.start(title, work, [this](const QString& message) { emit saveFailed(message); });
}

} // namespace gapline
