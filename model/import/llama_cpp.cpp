// cl_trace.json, from the OpenCL backend of llama.cpp and other users of ggml. Each launch is four events in a row. The
// pair on the track "Host" is no call: it is the driver's QUEUED and SUBMIT, on the same clock as START and END.

#include "model/import/json_dialect.h"

namespace gapline {
namespace {

class LlamaCpp : public JsonDialect {
public:
    using JsonDialect::JsonDialect;

    static bool recognises(const JsonEvent& event) { return event.category == "OpenCL" && stampOf(event); }

    void take(const JsonEvent& event) override
    {
        if (event.phase == "M")
            return;
        const std::optional<Stamp> stamp = stampOf(event);
        const std::optional<int64_t> ns = parseMicroseconds(event.time);
        if (stamp && ns && !trimmed(event.name).empty())
            m_marks[std::string(trimmed(event.name))].push_back({*ns, *stamp, m_markCount++});
        else
            ++m_tables.damagedCount;
    }

    void finish() override
    {
        // The backend has one queue, which keeps the order.
        m_queue = m_tables.queue(m_tables.process(std::nullopt), "1");
        m_tables.queues[m_queue].outOfOrder = false;
        for (const auto& [name, marks] : m_marks) {
            if (!pairByCount(name, marks))
                pairByPlace(name, marks);
        }
        m_tables.warn("kernels-only",
                      "llama.cpp lists only the kernels of its graph's operations. The device may have run transfers "
                      "or other kernels in time that is shown as idle.");
    }

    const char* lacks() const override { return "calls objects wait_lists"; }

private:
    /// One event: a timestamp of a launch.
    struct Mark {
        int64_t ns = 0;
        Stamp stamp = Queued;
        Index place = 0; ///< In the file.
    };

    static std::optional<Stamp> stampOf(const JsonEvent& event)
    {
        if (event.phase != "B" && event.phase != "E")
            return std::nullopt;
        const bool begins = event.phase == "B";
        if (event.tid == "Host")
            return begins ? Queued : Submit;
        if (event.tid == "Device")
            return begins ? Start : End;
        return std::nullopt;
    }

    /// If no event is missing, the nth of each kind belong together, also in a file that was sorted by time.
    bool pairByCount(const std::string& name, const std::deque<Mark>& marks)
    {
        std::array<std::vector<const Mark*>, 4> byStamp;
        for (const Mark& mark : marks)
            byStamp[mark.stamp].push_back(&mark);
        const size_t count = byStamp[Start].size();
        if (std::ranges::any_of(byStamp, [&](const auto& some) { return some.size() != count; }))
            return false;
        for (size_t i = 0; i < count; ++i)
            addLaunch(name,
                      {byStamp[Queued][i]->ns, byStamp[Submit][i]->ns, byStamp[Start][i]->ns, byStamp[End][i]->ns},
                      byStamp[Start][i]->place);
        return true;
    }

    /// Otherwise only neighbours belong together, so that a lost event spoils no other launch.
    void pairByPlace(const std::string& name, const std::deque<Mark>& marks)
    {
        for (size_t i = 0; i < marks.size();) {
            Stamps ns{kNoTime, kNoTime, kNoTime, kNoTime};
            const Index place = marks[i].place;
            do {
                ns[marks[i].stamp] = marks[i].ns;
                ++i;
            } while (i < marks.size() && marks[i].stamp > marks[i - 1].stamp &&
                     marks[i].place == marks[i - 1].place + 1);
            m_tables.damagedCount += std::ranges::count(ns, kNoTime) > 0;
            if (ns[Start] != kNoTime && ns[End] != kNoTime)
                addLaunch(name, ns, place);
        }
    }

    void addLaunch(const std::string& name, Stamps ns, Index place)
    {
        // A driver gives zero for a time that it does not have. Only near the clock's origin can zero be a time.
        constexpr int64_t kNearOriginNs = 10'000'000'000;
        if (std::ranges::max(ns) > kNearOriginNs)
            std::ranges::replace(ns, 0, kNoTime);
        if (ns[Start] > 0 || ns[End] > 0)
            m_staging.addStampedCommand(m_queue, name, ns, place);
        else
            ++m_tables.damagedCount;
    }

    std::map<std::string, std::deque<Mark>> m_marks; ///< By kernel.
    Index m_markCount = 0;
    Index m_queue = 0;
};

} // namespace

const JsonFormat kLlamaCppFormat = jsonFormat<LlamaCpp>("llama.cpp");

} // namespace gapline
