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

} // namespace

TraceBuilder::TraceBuilder(TraceWriter& writer, const std::vector<std::string>& command) : m_shared(writer)
{
    const std::chrono::nanoseconds unixTime = std::chrono::system_clock::now().time_since_epoch();
    HostRow host{SharedTables::kHost, validUtf8(hostName()), unixTime.count() - wire::nowNs()};
    if (ntptimeval clock{}; ntp_gettime(&clock) == TIME_OK)
        host.clockErrorNs = 1000 * clock.maxerror;
    writer.add(host);
    writer.add(MetaRow{"clock_read_ns", std::to_string(measureClockReadNs())});
    writer.add(MetaRow{"quick_clock_read_ns", std::to_string(measureQuickClockReadNs())});
    writer.secrets() = SecretMask::ofEnvironment();
    writer.add(MetaRow{"command_line", validUtf8(joinShellWords(command))});
    writer.commit();
}

void TraceBuilder::take(Batch batch)
{
    if (batch.isPaused) {
        m_pausedNs = *batch.isPaused ? batch.beginNs : m_pausedNs;
        m_shared.writer.add(PauseRow{m_pausedNs, *batch.isPaused ? std::nullopt : std::optional(batch.beginNs)});
        m_shared.wasPaused = true;
        return;
    }
    for (Batch::Process& news : batch.processes) {
        if (news.joined)
            m_processes.try_emplace(news.key, m_shared, m_processIds.next(), *news.joined);
        ProcessLog& log = m_processes.at(news.key);
        for (Batch::Piece& piece : news.pieces)
            log.append(std::move(piece));
        if (news.hasEnded || !news.sampled.isEmpty()) {
            log.advance(batch, news.hasEnded);
            log.takeSamples(news.sampled);
        }
        if (news.hasEnded) {
            log.close(news.loss, batch.beginNs);
            m_processes.erase(news.key);
        }
    }
    for (auto& [key, log] : m_processes)
        log.advance(batch, false);

    if (wire::nowNs() - m_committedNs < (batch.endsTurn ? kLeastCommitIntervalNs : kMostCommitIntervalNs))
        return;
    for (auto& [key, log] : m_processes)
        log.flush(batch.beginNs);
    m_shared.warnings.write(m_shared.writer);
    m_shared.writer.add(MetaRow{"end_ns", std::to_string(batch.beginNs)});
    m_shared.writer.commit();
    m_committedNs = wire::nowNs();
}

} // namespace gapline
