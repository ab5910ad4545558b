#include "collector/ingest/trace_builder.h"

#include "collector/wire/clock.h"
#include "model/base/text.h"

#include <chrono>
#include <sys/utsname.h>

namespace gapline {
namespace {

constexpr int64_t kCommitIntervalNs = 100'000'000;

} // namespace

TraceBuilder::TraceBuilder(TraceWriter& writer, const std::vector<std::string>& command) : m_shared(writer)
{
    utsname system{};
    uname(&system);
    const std::chrono::nanoseconds unixTime = std::chrono::system_clock::now().time_since_epoch();
    writer.add(HostRow{SharedTables::kHost, validUtf8(system.nodename), unixTime.count() - wire::nowNs()});
    writer.add(MetaRow{"command_line", validUtf8(joinShellWords(command))});
    writer.commit();
}

void TraceBuilder::take(Batch batch)
{
    for (Batch::Process& news : batch.processes) {
        if (news.joined)
            m_processes.try_emplace(news.key, m_shared, m_processIds.next(), *news.joined);
        ProcessLog& log = m_processes.at(news.key);
        for (Batch::Piece& piece : news.pieces)
            log.append(std::move(piece));
        if (news.hasEnded) {
            log.advance(batch, true);
            log.close(news.loss, batch.beginNs);
            m_processes.erase(news.key);
        }
    }
    for (auto& [key, log] : m_processes)
        log.advance(batch, false);

    if (wire::nowNs() - m_committedNs < kCommitIntervalNs)
        return;
    for (auto& [key, log] : m_processes)
        log.flush(batch.beginNs);
    m_shared.warnings.write(m_shared.writer);
    m_shared.writer.add(MetaRow{"end_ns", std::to_string(batch.beginNs)});
    m_shared.writer.commit();
    m_committedNs = wire::nowNs();
}

} // namespace gapline
