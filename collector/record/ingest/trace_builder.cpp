#include "collector/record/ingest/trace_builder.h"

#include "collector/launch/host_clock.h"
#include "collector/launch/rank.h"
#include "collector/wire/clock.h"
#include "model/base/text.h"

#include <chrono>
#include <sys/timex.h>

namespace gapline {
namespace {

constexpr int64_t kLeastCommitIntervalNs = 50'000'000;
constexpr int64_t kMostCommitIntervalNs = 150'000'000;
/// After a slice, its last samples and the short calls that were under way arrive within this time.
constexpr int64_t kLeastSettlingNs = 50'000'000;
/// Its waits and commands get this long. A wait for work may never end.
constexpr int64_t kMostSettlingNs = 2'000'000'000;

} // namespace

void TraceBuilder::writeHeader(TraceWriter& writer, const std::vector<std::string>& command)
{
    const std::chrono::nanoseconds unixTime = std::chrono::system_clock::now().time_since_epoch();
    HostRow host{SharedTables::kHost, validUtf8(hostName()), unixTime.count() - wire::nowNs()};
    if (ntptimeval clock{}; ntp_gettime(&clock) == TIME_OK)
        host.clockErrorNs = 1000 * clock.maxerror;
    writer.add(host);
    writer.add(MetaRow{"clock_read_ns", std::to_string(measureClockReadNs())});
    writer.add(MetaRow{"quick_clock_read_ns", std::to_string(measureQuickClockReadNs())});
    writer.add(MetaRow{"command_line", validUtf8(joinShellWords(command))});
    writer.commit();
}

void TraceBuilder::open(SharedTables& file)
{
    m_file = &file;
    m_frames.forgetRows();
    for (auto& [key, log] : m_processes)
        log.open(file);
}

void TraceBuilder::takePause(const Batch& batch, bool isPaused)
{
    if (isPaused)
        m_pausedNs = batch.beginNs;
    m_file->writer.add(PauseRow{m_pausedNs, isPaused ? std::nullopt : std::optional(batch.beginNs)});
    m_file->wasPaused = true;
    m_file->isPaused = isPaused;
    if (isPaused)
        return;
    for (auto& [key, log] : m_processes)
        log.catchUp();
}

void TraceBuilder::takeNews(const Batch& batch, Batch::Process& news)
{
    if (news.joined) {
        if (SourceKeeper* sources = m_frames.sources())
            sources->noteNewProcess();
        ProcessLog& joined =
            m_processes.try_emplace(news.key, m_frames, m_processIds.next(), std::move(*news.joined)).first->second;
        if (m_file)
            joined.open(*m_file);
        if (m_file && !m_file->isPaused)
            joined.catchUp();
    }
    ProcessLog& log = m_processes.at(news.key);
    for (Batch::Piece& piece : news.pieces)
        log.append(std::move(piece));
    if (news.hasEnded || !news.sampled.isEmpty()) {
        log.advance(batch, news.hasEnded);
        log.takeSamples(news.sampled);
    }
    if (!news.hasEnded)
        return;
    log.close(news.loss, batch.beginNs);
    // One that was lost may run on untraced, which later slices have to say too.
    if (!log.isLost())
        m_processes.erase(news.key);
}

void TraceBuilder::take(Batch batch)
{
    m_batchNs = std::max(m_batchNs, batch.beginNs);
    if (batch.change == Schedule::Change::EndSlice) {
        m_sliceEndNs = batch.beginNs;
        return;
    }
    if (batch.change)
        return takePause(batch, batch.change == Schedule::Change::Pause);

    for (Batch::Process& news : batch.processes)
        takeNews(batch, news);
    for (auto& [key, log] : m_processes)
        log.advance(batch, false);
    if (m_file && wire::nowNs() - m_committedNs >= (batch.endsTurn ? kLeastCommitIntervalNs : kMostCommitIntervalNs))
        commit();
}

void TraceBuilder::commit()
{
    for (auto& [key, log] : m_processes)
        log.flush(m_batchNs);
    m_file->warnings.write(m_file->writer);
    // A pause can last for days, and should leave the disk alone.
    if (!m_file->isPaused || !isAtRest())
        m_file->writer.add(MetaRow{"end_ns", std::to_string(m_batchNs)});
    m_file->writer.commit();
    m_committedNs = wire::nowNs();
}

bool TraceBuilder::isAtRest() const
{
    return std::ranges::all_of(m_processes, [](const auto& entry) { return entry.second.isAtRest(); });
}

bool TraceBuilder::isCutDue() const
{
    if (!m_sliceEndNs)
        return false;
    return m_batchNs - *m_sliceEndNs >= (isAtRest() ? kLeastSettlingNs : kMostSettlingNs);
}

void TraceBuilder::cut()
{
    for (auto& [key, log] : m_processes)
        log.cut();
    // Without an end, the pause would hide later slices that are merged with this one.
    m_file->writer.add(PauseRow{m_pausedNs, m_batchNs});
    m_file->writer.add(MetaRow{"end_ns", std::to_string(m_batchNs)});
    m_file = nullptr;
    m_sliceEndNs.reset();
}

} // namespace gapline
