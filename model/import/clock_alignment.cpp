#include "model/import/clock_alignment.h"

#include "model/base/text.h"
#include "model/import/queue_clock.h"
#include "model/store/trace_loader.h"

#include <fmt/ranges.h>
#include <malloc.h>

namespace gapline {
namespace {

constexpr size_t kMostNamedMoves = 6;
constexpr int kMostPasses = 3;

std::string describeShift(int64_t ns)
{
    return formatDuration(std::abs(ns)) + (ns < 0 ? " earlier" : " later");
}

class ClockAlignment {
public:
    ClockAlignment(Trace trace, bool isWhole)
        : m_trace(std::move(trace)), m_bounds(findClockBounds(m_trace, isWhole)), m_endsNs(m_trace.queues.size())
    {
        for (const Command& command : m_trace.commands) {
            if (command.isTimedWork())
                m_endsNs[command.queue].push_back(command.ns[End]);
        }
        for (std::vector<int64_t>& endsNs : m_endsNs)
            std::ranges::sort(endsNs);
        // Once a queue is in its place, a wait that it seemed to hold up can tell where another is.
        for (int pass = 0; pass < kMostPasses; ++pass) {
            for (const std::vector<Index>& queues : queuesByDevice())
                correctDevice(queues);
            if (m_found.empty())
                break;
            applyFound();
            m_bounds = findClockBounds(m_trace, isWhole);
        }
        m_contradictionNs = contradictionIn(m_bounds);
    }

    void write(TraceWriter& writer) const
    {
        if (m_contradictionNs > kClocksAgreeNs)
            writer.add(WarningRow{
                "clock", 1,
                fmt::format("The source's device times contradict the order of the program's calls by {}, and no fit "
                            "of its clocks removes that. The causes of idle time and the verdict may be wrong.",
                            formatDuration(m_contradictionNs))});
        if (m_corrections.empty())
            return;
        writer.add(WarningRow{"clock-moved", std::ssize(m_corrections), describeMoves()});

        // An import numbers its queues from 1, and a queue's clock gets the same id.
        for (const auto& [queue, correction] : m_corrections) {
            const ClockId clock{queue + 1};
            writer.add(ClockRow{clock, m_trace.devices[m_trace.queues[queue].device].id, correction.errorNs});
            for (const ClockSegment& segment : correction.map.segments)
                writer.add(ClockSegmentRow{clock, segment.rawFrom, segment.offsetNs, segment.slope});
        }
        for (const char* table : {"commands", "lane_summaries"})
            writer.database().execute(
                fmt::format("UPDATE {} SET clock_id = queue_id WHERE queue_id IN (SELECT id FROM clocks)", table));
    }

private:
    /// Those that have no correction yet. Each process aligns a device's clock by itself.
    std::vector<std::vector<Index>> queuesByDevice() const
    {
        std::vector<std::vector<Index>> groups;
        std::map<std::pair<Index, Index>, size_t> groupOfDevice;
        for (Index i = 0; i < m_trace.queues.size(); ++i) {
            const Queue& queue = m_trace.queues[i];
            if (m_endsNs[i].empty() || m_corrections.contains(i))
                continue;
            // Queues whose device has no name may be on different ones.
            size_t group = groups.size();
            if (!m_trace.devices[queue.device].name.starts_with("unknown "))
                group = groupOfDevice.try_emplace({queue.process, queue.device}, group).first->second;
            groups.resize(std::max(groups.size(), group + 1));
            groups[group].push_back(i);
        }
        return groups;
    }

    /// One clock for all the queues keeps their commands in order with each other, so that is tried first.
    void correctDevice(const std::vector<Index>& queues)
    {
        if (queues.size() > 1 && correctTogether(queues))
            return;
        for (const Index queue : queues) {
            if (std::optional<ClockCorrection> correction = correctClock(m_bounds.queues[queue], m_endsNs[queue]))
                m_found.emplace(queue, std::move(*correction));
        }
    }

    bool correctTogether(const std::vector<Index>& queues)
    {
        const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
        QueueBounds all;
        std::vector<int64_t> endsNs;
        for (const Index queue : queues) {
            const QueueBounds& bounds = m_bounds.queues[queue];
            append(all.floors, bounds.floors);
            append(all.ceilings, bounds.ceilings);
            append(all.queued, bounds.queued);
            append(all.likelyWaits, bounds.likelyWaits);
            append(endsNs, m_endsNs[queue]);
        }
        std::ranges::sort(endsNs);
        const std::optional<ClockCorrection> correction = correctClock(all, endsNs);
        if (!correction || contradictionOf(all, correction->map) > 0)
            return false;
        for (const Index queue : queues)
            m_found.emplace(queue, *correction);
        return true;
    }

    void applyFound()
    {
        for (Command& command : m_trace.commands) {
            const auto found = m_found.find(command.queue);
            if (found == m_found.end())
                continue;
            for (int64_t& ns : command.ns) {
                if (ns != kNoTime)
                    ns = found->second.map.toHostNs(ns);
            }
        }
        m_corrections.merge(m_found);
    }

    static int64_t contradictionIn(const ClockBounds& bounds)
    {
        int64_t worstNs = bounds.unlinkedLeadNs;
        for (const QueueBounds& queue : bounds.queues)
            worstNs = std::max(worstNs, contradictionOf(queue));
        return worstNs;
    }

    std::string describeMove(Index index, const ClockMap& map) const
    {
        const Queue& queue = m_trace.queues[index];
        std::string text = queue.number ? fmt::format("queue {}", *queue.number) : "the unknown queue";
        if (const std::optional<int64_t>& pid = m_trace.processes[queue.process].pid;
            pid && m_trace.processes.size() > 1)
            text += fmt::format(" of process {}", *pid);
        const auto shiftAt = [&](int64_t ns) { return describeShift(map.toHostNs(ns) - ns); };
        const std::string first = shiftAt(m_endsNs[index].front());
        const std::string last = shiftAt(m_endsNs[index].back());
        if (first == last)
            return fmt::format("{} was moved {}", text, first);
        return fmt::format("{} was moved {} at its start and {} at its end", text, first, last);
    }

    std::string describeMoves() const
    {
        std::vector<std::string> moves;
        for (const auto& [queue, correction] : m_corrections) {
            if (moves.size() < kMostNamedMoves)
                moves.push_back(describeMove(queue, correction.map));
        }
        if (m_corrections.size() > moves.size())
            moves.push_back(fmt::format("and {} more", m_corrections.size() - moves.size()));
        return fmt::format("The source's device clock disagrees with the program's enqueues and waits, so it was "
                           "fitted to them: {}.",
                           fmt::join(moves, "; "));
    }

    Trace m_trace;
    ClockBounds m_bounds;
    std::vector<std::vector<int64_t>> m_endsNs; ///< Of each queue's commands as the source has them, sorted.
    std::map<Index, ClockCorrection> m_corrections;
    std::map<Index, ClockCorrection> m_found; ///< In this pass, and not yet applied to the trace.
    int64_t m_contradictionNs = 0;
};

} // namespace

void alignClocks(TraceWriter& writer, const std::string& path, bool isWhole, const Job& job)
{
    // The importer has just freed its many small blocks, and the large arrays of a trace could not use them.
    malloc_trim(0);
    const ClockAlignment alignment(loadTrace(path, job), isWhole);
    writer.database().execute("BEGIN");
    alignment.write(writer);
    writer.database().execute("COMMIT");
}

} // namespace gapline
