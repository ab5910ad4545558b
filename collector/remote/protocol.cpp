#include "collector/remote/protocol.h"

#include "model/base/strings.h"

#include <sys/socket.h>
#include <unistd.h>

namespace gapline::remote {
namespace {

constexpr size_t kHeadBytes = 9; // The kind, and the length as eight hex digits.
constexpr size_t kMaxBodyBytes = size_t{16} << 20;

/// Each is KEY=VALUE and a zero byte, which no argument or variable can hold.
class Fields {
public:
    template <class Value>
    void add(const char* key, const Value& value)
    {
        (text += fmt::format("{}={}", key, value)) += '\0';
    }

    std::string text;
};

template <class Take>
void forEachField(std::string_view body, Take take)
{
    constexpr std::string_view kEnd("\0", 1);
    for (; !body.empty(); body = after(body, kEnd)) {
        const std::string value(after(before(body, kEnd), "="));
        take(before(body, "="), value, parseInteger(value).value_or(0));
    }
}

} // namespace

bool send(int fd, Kind kind, std::string_view body)
{
    const std::string frame = fmt::format("{}{:08x}{}", static_cast<char>(kind), body.size(), body);
    for (std::string_view left = frame; !left.empty();) {
        ssize_t size = TEMP_FAILURE_RETRY(::send(fd, left.data(), left.size(), MSG_NOSIGNAL));
        if (size < 0 && errno == ENOTSOCK)
            size = TEMP_FAILURE_RETRY(write(fd, left.data(), left.size()));
        if (size <= 0)
            return false;
        left.remove_prefix(static_cast<size_t>(size));
    }
    return true;
}

std::optional<Frame> takeFrame(std::string& bytes)
{
    if (bytes.size() < kHeadBytes)
        return std::nullopt;
    const size_t size = parseInteger<size_t>(std::string_view(bytes).substr(1, kHeadBytes - 1), 16).value_or(SIZE_MAX);
    if (size > kMaxBodyBytes)
        throw Error("something else wrote into the stream");
    if (bytes.size() < kHeadBytes + size)
        return std::nullopt;
    Frame frame{static_cast<Kind>(bytes[0]), bytes.substr(kHeadBytes, size)};
    bytes.erase(0, kHeadBytes + size);
    return frame;
}

bool readSome(int fd, std::string& bytes)
{
    std::array<char, 65536> block; // Filled by read.
    const ssize_t size = TEMP_FAILURE_RETRY(read(fd, block.data(), block.size()));
    bytes.append(block.data(), static_cast<size_t>(std::max<ssize_t>(size, 0)));
    return size > 0;
}

std::string encode(const RecordOptions& options)
{
    Fields fields;
    for (const std::string& word : options.command)
        fields.add("word", word);
    for (const auto& [name, value] : options.variables)
        fields.add("variable", fmt::format("{}={}", name, value));
    fields.add("folder", options.folder.string());
    fields.add("time-one-in", options.settings.timeOneIn);
    fields.add("source", +options.settings.withSource);
    fields.add("unmaps", +options.settings.timeUnmaps);
    fields.add("sampling-hz", options.samplingHz);
    fields.add("calibrate", +options.calibrates);
    fields.add("paused", +options.capture.startsPaused);
    fields.add("delay", options.capture.delayNs);
    fields.add("duration", options.capture.durationNs);
    fields.add("backlog", options.backlogBytes);
    fields.add("shared-memory", options.sharedMemoryBytes);
    if (const std::optional<TrialRequest>& trial = options.trial) {
        fields.add("try-rule", trial->rule);
        for (const std::string& key : trial->findings)
            fields.add("try-finding", key);
        fields.add("try-pairs", trial->mostPairs.value_or(0));
        fields.add("try-limit", trial->limitNs.value_or(0));
        fields.add("try-fixed", +!trial->fixedOutput.empty());
    }
    return fields.text;
}

static void decodeTrial(TrialRequest& trial, std::string_view key, const std::string& value, int64_t number)
{
    if (key == "try-rule")
        trial.rule = value;
    else if (key == "try-finding")
        trial.findings.push_back(value);
    else if (key == "try-pairs" && number > 0)
        trial.mostPairs = static_cast<int>(number);
    else if (key == "try-limit" && number > 0)
        trial.limitNs = number;
    else if (key == "try-fixed" && number != 0)
        trial.fixedOutput = "wanted"; // The server chooses the name.
}

RecordOptions decodeOptions(std::string_view body)
{
    RecordOptions options;
    forEachField(body, [&](std::string_view key, const std::string& value, int64_t number) {
        if (key == "word")
            options.command.push_back(value);
        else if (key == "variable")
            options.variables.emplace_back(before(value, "="), after(value, "="));
        else if (key == "folder")
            options.folder = value;
        else if (key == "time-one-in")
            options.settings.timeOneIn = static_cast<uint32_t>(number);
        else if (key == "source")
            options.settings.withSource = number != 0;
        else if (key == "unmaps")
            options.settings.timeUnmaps = number != 0;
        else if (key == "sampling-hz")
            options.samplingHz = static_cast<uint32_t>(number);
        else if (key == "calibrate")
            options.calibrates = number != 0;
        else if (key == "paused")
            options.capture.startsPaused = number != 0;
        else if (key == "delay")
            options.capture.delayNs = number;
        else if (key == "duration")
            options.capture.durationNs = number;
        else if (key == "backlog")
            options.backlogBytes = static_cast<size_t>(number);
        else if (key == "shared-memory")
            options.sharedMemoryBytes = static_cast<size_t>(number);
        else if (key.starts_with("try-"))
            decodeTrial(options.trial ? *options.trial : options.trial.emplace(), key, value, number);
    });
    return options;
}

std::string encode(const RecordResult& result)
{
    Fields fields;
    fields.add("status", result.exitStatus);
    fields.add("calls", result.callCount);
    fields.add("commands", result.commandCount);
    fields.add("useful", +result.isUseful);
    fields.add("failure", result.failure);
    for (const std::string& warning : result.warnings)
        fields.add("warning", warning);
    for (const std::string& line : result.lastLines)
        fields.add("last-line", line);
    return fields.text;
}

RecordResult decodeResult(std::string_view body)
{
    RecordResult result;
    forEachField(body, [&](std::string_view key, const std::string& value, int64_t number) {
        if (key == "status")
            result.exitStatus = static_cast<int>(number);
        else if (key == "calls")
            result.callCount = number;
        else if (key == "commands")
            result.commandCount = number;
        else if (key == "useful")
            result.isUseful = number != 0;
        else if (key == "failure")
            result.failure = value;
        else if (key == "warning")
            result.warnings.push_back(value);
        else if (key == "last-line")
            result.lastLines.push_back(value);
    });
    return result;
}

} // namespace gapline::remote
