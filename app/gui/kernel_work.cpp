#include "app/gui/kernel_work.h"

#include "app/gui/kept_trials.h"
#include "collector/lab/engine/program_runner.h"
#include "collector/lab/kernel/capture_file.h"
#include "collector/lab/kernel/kernel_edit.h"
#include "collector/lab/kernel/search/patch.h"
#include "collector/lab/kernel/source_parts.h"
#include "collector/lab/kernel/time_limit.h"
#include "collector/lab/trial/trial_run.h"
#include "collector/lab/trial/version_trial.h"
#include "model/base/strings.h"
#include "model/base/text.h"
#include "model/merge/merge.h"
#include "model/report/tuned_rows.h"
#include "model/store/own_code.h"
#include "views/style/notice_bar.h"

namespace gapline {
namespace {

constexpr int kDiffDelayMs = 300;

TuneOptions optionsForEdit(const KernelWork::Subject& subject, const KernelSource& edit, int64_t replayNs)
{
    // This is also how long the edit may run before it counts as hung.
    constexpr int64_t kLeastLimitNs = 20'000'000'000;
    constexpr int64_t kLaunches = 30;
    const Command& traced = subject.timeline->trace().commands[subject.launch];
    const int64_t launchNs = std::max(replayNs, traced.hasRun() ? traced.runNs() : 0);
    return forProgram({.edit = edit, .limitNs = kLeastLimitNs + kLaunches * launchNs}, subject.program);
}

KernelPatch patchFromProgram(const KernelWork::Subject& subject, const CapturedLaunch& captured,
                             const KernelSource& source)
{
    return patchFor(captured, source, subject.program.folder);
}

/// Whether the program has built other source or options for the launch than when it was recorded, or has launched it
/// at another size. A trace without the code, or with secrets masked in it, cannot tell of that.
bool differsFromTrace(const KernelWork::Subject& subject, const CapturedLaunch& captured)
{
    const Trace& trace = subject.timeline->trace();
    const Command& command = trace.commands[subject.launch];
    if (command.geometry != kNoIndex && !std::ranges::equal(trace.geometries[command.geometry].size, captured.global,
                                                            [](int64_t a, uint64_t b) { return std::cmp_equal(a, b); }))
        return true;
    const StoredDetails stored = readDetails(trace.source->databasePath(), {}, trace.commandIds[subject.launch]);
    const auto differs = [](const std::string& recorded, const std::string& now) {
        return !isMasked(recorded) && trimmed(validUtf8(recorded)) != trimmed(validUtf8(now));
    };
    if (stored.kernelSource.empty() || captured.program.source.empty())
        return false;
    return differs(stored.kernelSource, captured.program.source) ||
           differs(stored.buildOptions, captured.program.options);
}

void copyTraceForResults(const KernelWork::Subject& subject, const Job& job)
{
    OutputFile copy(subject.tracePath, false);
    mergeSources({subject.timeline->trace().source}, copy.workingPath(), job);
    copy.keep();
}

} // namespace

KernelWork::KernelWork(KernelBench& bench) : m_bench(bench)
{
    connect(this, &KernelWork::activity, this, [this] {
        if (!isTrying())
            m_bench.endLive();
    });
    m_diffDelay.setSingleShot(true);
    connect(&m_diffDelay, &QTimer::timeout, this, &KernelWork::diffChosenEdit);
    connect(&bench, &KernelBench::changed, this, [this] { m_diffDelay.start(kDiffDelayMs); });
}

bool KernelWork::isTuned() const
{
    return m_bench.tuning() && !m_bench.tuning()->candidates.empty();
}

void KernelWork::measure(const QString& title, const LatestJob::Work& work)
{
    const auto watched = [this, title, work](const LatestJob::Task& given) -> LatestJob::Delivery {
        LatestJob::Task task = given;
        const char* shownStage = nullptr;
        task.onProgress = [&](const char* stage, double share) {
            given.onProgress(stage, share);
            if (std::exchange(shownStage, stage) != stage)
                given.post(
                    [this, text = QString("%1: %2…").arg(title, QString(stage).toLower())] { emit activity(text); });
        };
        return [this, deliver = work(task)] {
            emit activity({});
            deliver();
        };
    };
    m_isTrying = false;
    m_measuring.start(title, watched, [this](const QString& message) {
        m_wantsTuning = false;
        if (!m_bench.isOpen())
            m_subject.reset();
        emit activity({});
        emit failed(message);
    });
    emit activity(title + "…");
}

void KernelWork::stop()
{
    m_measuring.abort();
}

void KernelWork::close()
{
    m_measuring.cancel();
    m_diffing.cancel();
    m_subject.reset();
    m_captured.reset();
    m_diffed = {};
    m_bench.close();
    emit activity({});
}

void KernelWork::capture(std::shared_ptr<const Timeline> timeline, Index launch, const RecordOptions& program,
                         const std::string& tracePath)
{
    const auto subject = std::make_shared<Subject>();
    subject->timeline = std::move(timeline);
    subject->launch = launch;
    subject->program = program;
    subject->tracePath = tracePath;
    close();
    m_subject = subject;
    measure(tr("Running the program"), [this, subject](const LatestJob::Task& task) -> LatestJob::Delivery {
        const Trace& trace = subject->timeline->trace();
        captureLaunch(subject->program, trace, subject->launch, subject->capturePath(), task);
        const bool isCopy = subject->tracePath != trace.source->name();
        if (isCopy)
            copyTraceForResults(*subject, task);
        const auto captured = std::make_shared<const CapturedLaunch>(CaptureFile(subject->capturePath()).launch());
        const std::optional<DeviceLimits> limits =
            trace.devices[trace.deviceOf(trace.commands[subject->launch])].limits;
        return [=, this, source = sourceOf(*captured), isOther = differsFromTrace(*subject, *captured)] {
            m_captured = captured;
            m_isOfOtherCode = isOther;
            m_bench.open(captured->kernel, source, limits);
            tune();
            if (isCopy)
                emit traceChanged(toQString(subject->tracePath));
            if (isOther)
                emit failed(
                    tr("This is not the launch that was recorded: its source, options or size differ. The results "
                       "are of the program as it is now, and are not kept in this trace. Check the variables, or "
                       "record it again"));
        };
    });
}

void KernelWork::tune()
{
    m_wantsTuning = true;
    measure(tr("Tuning"), [this, subject = m_subject](const LatestJob::Task& task) -> LatestJob::Delivery {
        const auto deliveryOf = [&](Tuning tuning) -> LatestJob::Delivery {
            addRecording(tuning, subject->timeline->profile(), subject->launch);
            return [this, known = std::make_shared<const Tuning>(std::move(tuning))] { takeTuning(known); };
        };
        TuneOptions options = forProgram({}, subject->program);
        options.onPartial = [&](Tuning partial) { task.post(deliveryOf(std::move(partial))); };
        try {
            return deliveryOf(gapline::tune(subject->capturePath(), options, task));
        } catch (const ReplayFailure& failure) {
            throw Error("{}", failure.fact);
        }
    });
}

void KernelWork::takeTuning(const std::shared_ptr<const Tuning>& tuning)
{
    m_bench.setTuning(tuning);
    store();
}

void KernelWork::resume()
{
    if (m_wantsTuning && !isTuned())
        tune();
}

void KernelWork::timeEdit()
{
    if (!acceptsSecretsOf(m_bench.source()))
        return;
    const KernelVersion& edit = m_bench.holdEdit();
    const TuneOptions options = optionsForEdit(*m_subject, m_bench.source(), m_bench.original().ns);
    const auto work = [this, options, name = edit.name, subject = m_subject,
                       captured = m_captured](const LatestJob::Task& task) -> LatestJob::Delivery {
        const KernelPatch patch = patchFromProgram(*subject, *captured, *options.edit);
        return [=, this, outcome = gapline::timeEdit(subject->capturePath(), options, task)] {
            m_bench.update(name, [&](KernelVersion& version) {
                takeOutcome(version, outcome);
                scaleToOriginal(version, m_bench.original().ns);
                version.kernel.patch = patch;
            });
            store();
            if (outcome.tuning && !outcome.tuning->baseline.isRefuted())
                measureLinesOf(name);
            else
                resume();
        };
    };
    measure(tr("Timing %1").arg(toQString(edit.name)), work);
}

void KernelWork::measureLinesOf(const std::string& name)
{
    const TuneOptions options =
        optionsForEdit(*m_subject, m_bench.find(name)->kernel.code.files, m_bench.original().ns);
    const auto work = [this, options, name, ns = m_bench.find(name)->ns,
                       subject = m_subject](const LatestJob::Task& task) -> LatestJob::Delivery {
        const auto deliveryOf = [&](Tuning tuning) -> LatestJob::Delivery {
            // The margin's times are then shares of the time in the list.
            tuning.baseline.ns = ns;
            return [=, this, lines = std::make_shared<const Tuning>(std::move(tuning))] {
                m_bench.update(name, [&](KernelVersion& version) { version.measured = lines; });
            };
        };
        TuneOptions watched = options;
        watched.onPartial = [&](Tuning partial) { task.post(deliveryOf(std::move(partial))); };
        const Tuning tuning = measureEdit(subject->capturePath(), watched, task);
        return [=, this, showLines = deliveryOf(tuning)] {
            // A race may show only in these further runs.
            if (tuning.baseline.isRefuted())
                m_bench.update(name, [&](KernelVersion& version) { takeOutcome(version, {.tuning = tuning}); });
            else if (!m_bench.find(name)->measured)
                showLines();
            store();
            resume();
        };
    };
    measure(tr("The lines of %1").arg(toQString(name)), work);
}

void KernelWork::tryInProgram(const std::string& name, const RecordOptions& program, bool allowsSideEffects)
{
    const KernelVersion* version = m_bench.find(name);
    if (!version)
        throw Error("the tuning has replaced {} with a better rewrite. Choose that one", name);
    const auto work = [=, this, tried = *version, isOther = m_isOfOtherCode, subject = m_subject,
                       captured = m_captured](const LatestJob::Task& task) -> LatestJob::Delivery {
        const Profile& profile = subject->timeline->profile();
        const TemporaryFolder folder;
        RecordOptions options = program;
        options.output = folder.path() / "the trial";
        useProfileSettings(options);
        options.capture = {};
        options.ownCode = ownCodeOf(*profile.trace.source);
        requestTrial(options, profile, subject->launch, *captured, tried);
        options.trial->repeat = program.trial ? program.trial->repeat : RepeatOptions();
        options.trial->repeat.allowsSideEffects = allowsSideEffects;
        options.onOutput = [](std::string_view) {};
        options.onProgress = [&](const std::string& step) {
            task.post([this, text = asSentence(toQString(printable(step)))] { emit activity(text); });
        };
        options.onPair = [&](const FixTrial& soFar) { task.post([=, this] { m_bench.showLive(name, soFar); }); };
        const std::unique_ptr<Run> run = tryLocally(std::move(options));
        const std::stop_callback onStop(task.stop, [&] { run->stop(); });
        RecordResult result;
        try {
            result = run->wait();
        } catch (const ConsentNeeded& question) {
            return [=, this, text = asSentence(toQString(question.what()))] {
                emit consentNeeded(text, [=, this] { tryInProgram(name, program, true); });
            };
        }
        FixTrial shown = result.trials.value().trials.at(0);
        if (isOther)
            shown.predictedNs.reset();
        if (shown.results != FixTrial::Same) {
            for (const std::string& quote : result.quotes)
                shown.addReason(quote);
        }
        // The outcome is shown even if the trace cannot take it.
        task.post([=, this] { m_bench.update(name, [&](KernelVersion& each) { each.trial = shown; }); });
        if (!isOther)
            keepTrials(
                std::make_shared<const TraceSource>(subject->tracePath), {},
                [&](FixTrials& all) { all.update(*result.trials); }, task);
        return [=, this] {
            if (shown.outcome == FixTrial::NotTried)
                emit failed(tr("It was not tried. %1").arg(toQString(shown.reason)));
            store();
            emit traceChanged(toQString(subject->tracePath));
            resume();
        };
    };
    measure(tr("Trying %1").arg(toQString(name)), work);
    m_isTrying = true;
    emit activity(tr("Trying %1…").arg(toQString(name)));
}

bool KernelWork::acceptsSecretsOf(const KernelSource& source)
{
    const auto hasNoNewMask = [](const SourcePart& part, const SourcePart& original) {
        return !isMasked(part.text) || isMasked(original.text);
    };
    if (std::ranges::equal(source.parts, m_bench.original().kernel.code.files.parts, hasNoNewMask))
        return true;
    emit failed(tr("A line that you have changed has a masked secret. Type its real value there"));
    return false;
}

KernelPatch KernelWork::patchOf(const KernelSource& source) const
{
    return patchFromProgram(*m_subject, *m_captured, source);
}

void KernelWork::diffChosenEdit()
{
    if (!m_bench.isOpen() || m_bench.chosen().kind != KernelVersion::Kind::Edit)
        return;
    const KernelVersion& edit = m_bench.chosen();
    const bool isDiffed = m_diffed.first == edit.name && m_diffed.second.hasSameText(edit.kernel.code.files);
    if (isDiffed && !edit.kernel.patch.diff.empty())
        return;
    m_diffed = {edit.name, edit.kernel.code.files};
    const auto work = [this, diffed = m_diffed, subject = m_subject, captured = m_captured](const Job&) {
        return [=, this, patch = patchFromProgram(*subject, *captured, diffed.second)] {
            const KernelVersion* known = m_bench.find(diffed.first);
            if (known && known->kernel.patch.exactDiff != patch.exactDiff)
                m_bench.update(diffed.first, [&](KernelVersion& version) { version.kernel.patch = patch; });
        };
    };
    m_diffing.start({}, work, [this](const QString& message) { emit failed(message); });
}

void KernelWork::store()
{
    if (!m_bench.tuning() || m_isOfOtherCode)
        return;
    const std::optional<KernelVersion> best = m_bench.best() ? std::optional(*m_bench.best()) : std::nullopt;
    const auto work = [best, tuning = m_bench.original().measured, subject = m_subject](const Job&) {
        keepTuning(TraceSource(subject->tracePath), *tuning, best ? &*best : nullptr, secretsOf(subject->program));
        return [] {};
    };
    m_storing.start({}, work, [this](const QString& message) { emit failed(message); });
}

} // namespace gapline
