// clt_trace.PID.json and onetrace.PID.json, from Intel's cl_tracer and onetrace.

#include "model/base/text.h"
#include "model/import/json_dialect.h"

#include <unordered_set>

namespace gapline {
namespace {

class Onetrace : public JsonDialect {
public:
    using JsonDialect::JsonDialect;

    static bool recognises(const JsonEvent& event)
    {
        return event.isPidQuoted &&
               (event.name == "start_time" || (event.phase == "X" && isOpenClFunction(event.name)));
    }

    void take(const JsonEvent& event) override
    {
        const Index process = m_tables.process(parseInteger(event.pid));
        if (event.phase == "M" && event.name == "process_name")
            m_tables.processes[process].name = validUtf8(event.argumentName);
        if (event.phase != "X" || skipsLevelZero(event))
            return;
        if (!isNumeral(event.tid))
            return m_staging.addCommandEvent(m_tables.queue(process, queueKeyOf(event)), event);
        const int64_t link = event.argumentId == "0" ? EventStaging::kNoLink : EventStaging::linkIn(event.argumentId);
        if (!isOpenClFunction(event.name))
            ++m_tables.damagedCount;
        else if (const std::optional<EventStaging::Times> times = m_staging.timesOf(event))
            m_staging.addCall(m_staging.threadOf(event), event.name, *times, link);
    }

    void finish() override
    {
        m_tables.warn("level-zero",
                      fmt::format("Left out {}. Without stages, a Level Zero kernel cannot be told from an OpenCL one.",
                                  formatCount(m_levelZeroCount, "Level Zero event")),
                      m_levelZeroCount);
    }

private:
    /// The tid is the queue's handle, ID.HANDLE in stages, or else the command's name.
    static std::string_view queueKeyOf(const JsonEvent& event)
    {
        const std::string_view tid = event.tid;
        if (isNumeral(before(tid, ".")))
            return after(tid, ".");
        return event.name.starts_with(tid) ? std::string_view() : tid;
    }

    bool skipsLevelZero(const JsonEvent& event)
    {
        std::string_view name = event.name;
        bool skips =
            name.size() > 2 && name.starts_with("ze") && (isNumeral(event.tid) || name.starts_with("zeCommandList"));
        if (name.ends_with(" (Appended)")) {
            m_levelZeroCommands.insert(event.tid + ' ' + event.argumentId);
            skips = true;
        } else if (const auto stage = m_levelZeroCommands.empty() ? std::nullopt : takeStage(name)) {
            const std::string key = event.tid + ' ' + event.argumentId;
            skips |= (stage == Start ? m_levelZeroCommands.erase(key) : m_levelZeroCommands.count(key)) > 0;
        }
        m_levelZeroCount += skips;
        return skips;
    }

    std::unordered_set<std::string> m_levelZeroCommands;
    int64_t m_levelZeroCount = 0;
};

} // namespace

const JsonFormat kOnetraceFormat = jsonFormat<Onetrace>("onetrace");

} // namespace gapline
