// The JSON of Intel's unitrace. Each device is an invented process, and each of its tracks an invented thread.

#include "model/base/text.h"
#include "model/import/json_dialect.h"

namespace gapline {
namespace {

class Unitrace : public JsonDialect {
public:
    using JsonDialect::JsonDialect;

    static bool recognises(const JsonEvent& event)
    {
        return event.category == "cpu_op" || event.category == "gpu_op" ||
               (event.name == "process_name" && contains(event.argumentName, "HOST<"));
    }

    void take(const JsonEvent& event) override
    {
        if (event.phase == "M") {
            takeMetadata(event);
        } else if (event.phase == "s" && event.category.starts_with("CL_Flow_H2D_")) {
            if (const std::optional<int64_t> startNs = parseMicroseconds(event.time))
                m_staging.linkCallAt(m_staging.threadOf(event), *startNs, EventStaging::linkIn(event.id));
        } else if (event.phase == "X" && event.category == "gpu_op") {
            Track& track = trackOf(event);
            ++track.commandCount;
            m_staging.addCommandEvent(track.index, event);
        } else if (event.phase == "X" && !isOpenClFunction(event.name)) {
            ++m_foreignCount;
        } else if (event.phase == "X") {
            if (const std::optional<EventStaging::Times> times = m_staging.timesOf(event))
                m_staging.addCall(m_staging.threadOf(event), event.name, *times);
        }
    }

    /// Until now a command's queue has been its track.
    void finish() override
    {
        std::vector<Index> queues(m_tracks.size(), kNoIndex);
        for (const auto& [key, track] : m_tracks) {
            const bool isOpenCl = contains(track.name, "CL Queue<") || track.name.ends_with("CL");
            if (!isOpenCl) {
                m_foreignCount += track.commandCount;
                continue;
            }
            const auto& [host, device] = m_devices[key.first];
            const std::string_view handle = between(track.name, "Queue<", ">");
            const Index process = m_hosts.empty() ? m_tables.process(std::nullopt) : m_hosts[host];
            queues[track.index] = m_tables.queue(process, fmt::format("{} {}", key.first, handle));
            QueueRow& queue = m_tables.queues[queues[track.index]];
            queue.number = handle.empty() ? std::nullopt : queue.number;
            const size_t nameEnd = device.rfind(']');
            const std::string_view name = after(std::string_view(device).substr(0, nameEnd), "[");
            queue.device = m_tables.device(trimmed(std::string_view(device).substr(nameEnd + 1)), name);
        }
        m_staging.moveCommands(queues);
        m_tables.host.unixOffsetNs = 0;
        m_tables.warn("level-zero",
                      fmt::format("Left out {} of Level Zero or another API.", formatCount(m_foreignCount, "event")),
                      m_foreignCount);
    }

private:
    struct Track {
        Index index = 0;
        std::string name;
        int64_t commandCount = 0;
    };

    Track& trackOf(const JsonEvent& event)
    {
        const auto index = static_cast<Index>(m_tracks.size());
        return m_tracks.try_emplace({event.pid, event.tid}, Track{index}).first->second;
    }

    void takeMetadata(const JsonEvent& event)
    {
        const std::string_view label = event.argumentName;
        if (event.name == "thread_name") {
            trackOf(event).name = trimmed(label);
        } else if (event.name == "process_name" && contains(label, "HOST<")) {
            m_hosts.push_back(m_tables.process(parseInteger(event.pid)));
            m_tables.processes[m_hosts.back()].rank = parseInteger(between(label, "RANK ", " "));
            m_tables.host.name = validUtf8(between(label, "HOST<", ">"));
        } else if (event.name == "process_name") {
            m_devices[event.pid] = {std::max<size_t>(m_hosts.size(), 1) - 1, std::string(label)};
        }
    }

    std::vector<Index> m_hosts;
    std::map<std::string, std::pair<size_t, std::string>> m_devices; ///< By pid: the host process, and the label.
    std::map<std::pair<std::string, std::string>, Track> m_tracks;
    int64_t m_foreignCount = 0;
};

} // namespace

const JsonFormat kUnitraceFormat = jsonFormat<Unitrace>("unitrace");

} // namespace gapline
