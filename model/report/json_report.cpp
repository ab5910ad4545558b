#include "model/report/report.h"

#include <rapidjson/prettywriter.h>
#include <rapidjson/stringbuffer.h>

namespace gapline {
namespace {

class Json {
public:
    Json() { m_writer.SetIndent(' ', 2); }

    template <class Fill>
    void object(const char* key, Fill fill)
    {
        name(key);
        m_writer.StartObject();
        fill();
        m_writer.EndObject();
    }

    template <class Items, class Write>
    void array(const char* key, const Items& items, Write write)
    {
        name(key);
        m_writer.StartArray();
        for (const auto& item : items)
            write(item);
        m_writer.EndArray();
    }

    void emptyArray(const char* key)
    {
        name(key);
        m_writer.RawValue("[]", 2, rapidjson::kArrayType);
    }

    void number(const char* key, std::optional<int64_t> value)
    {
        name(key);
        value ? m_writer.Int64(*value) : m_writer.Null();
    }

    void text(const char* key, const std::string& value)
    {
        name(key);
        m_writer.String(value.data(), static_cast<rapidjson::SizeType>(value.size()));
    }

    void flag(const char* key, bool value)
    {
        name(key);
        m_writer.Bool(value);
    }

    std::string result() const { return std::string(m_buffer.GetString(), m_buffer.GetSize()) + '\n'; }

private:
    /// Items of an array have none.
    void name(const char* key)
    {
        if (key)
            m_writer.Key(key);
    }

    rapidjson::StringBuffer m_buffer;
    rapidjson::PrettyWriter<rapidjson::StringBuffer> m_writer{m_buffer};
};

void writeDevice(Json& json, const Device& device, const DeviceActivity& activity)
{
    json.object(nullptr, [&] {
        json.number("id", static_cast<int64_t>(device.id));
        json.text("name", device.name);
        json.text("platform", device.platform);
        json.number("window_ns", activity.windowNs());
        json.number("busy_ns", activity.busyNs);
        json.number("kernel_ns", activity.kernelNs);
        json.number("transfer_ns", activity.transferNs);
        json.number("idle_ns", activity.idleNs);
        json.number("untimed_ns", activity.untimedNs);
        json.object("idle_by_cause", [&] { json.number("unknown", activity.idleNs); });
        json.number("clock_error_ns", device.clockErrorNs);
    });
}

void writeTotals(Json& json, const char* key, const Trace& trace, const std::vector<Total>& totals, bool withBytes)
{
    json.array(key, totals, [&](const Total& total) {
        json.object(nullptr, [&] {
            json.text("name", trace.names[total.name]);
            json.number("count", total.count);
            json.number("timed_count", total.timedCount);
            json.number("error_count", total.errorCount);
            json.number("total_ns", total.totalNs);
            json.number("max_ns", total.maxNs);
            if (withBytes)
                json.number("bytes", total.bytes);
        });
    });
}

} // namespace

std::string jsonReport(const Profile& profile)
{
    const Trace& trace = profile.trace;
    Json json;
    json.object(nullptr, [&] {
        json.text("command_line", trace.commandLine);
        json.flag("complete", trace.isComplete);
        json.number("duration_ns", trace.endNs - trace.startNs);
        json.number("call_count", std::ssize(trace.calls));
        json.number("command_count", std::ssize(trace.commands));
        json.number("tracer_ns", profile.totals.tracerNs);
        auto activity = profile.devices.begin();
        json.array("devices", trace.devices, [&](const Device& device) { writeDevice(json, device, *activity++); });
        writeTotals(json, "kernels", trace, profile.totals.kernels, false);
        writeTotals(json, "transfers", trace, profile.totals.transfers, true);
        writeTotals(json, "functions", trace, profile.totals.functions, false);
        json.emptyArray("findings");
        json.array("warnings", profile.warnings(), [&](const std::string& warning) { json.text(nullptr, warning); });
    });
    return json.result();
}

} // namespace gapline
