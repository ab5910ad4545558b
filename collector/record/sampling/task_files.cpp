#include "collector/record/sampling/task_files.h"

#include "collector/wire/clock.h"
#include "model/base/strings.h"

namespace gapline {
namespace {

/// Enough for the status of a thread in a few hundred groups. The list of groups has no such bound.
constexpr size_t kUsualTextBytes = 4096;

} // namespace

TaskFiles::TaskFiles(pid_t pid, pid_t tid, int keptDescriptorsBelow)
    : m_folder(fmt::format("/proc/{}/task/{}/", pid, tid)), m_keptDescriptorsBelow(keptDescriptorsBelow),
      m_text(kUsualTextBytes, '\0')
{
}

std::string_view TaskFiles::readAnew(File& file)
{
    if (!file.descriptor)
        file.descriptor = FileDescriptor((m_folder + file.name), O_RDONLY);
    // Each read from the start makes the kernel write the file anew.
    const auto readAll = [&] { return pread(file.descriptor.get(), m_text.data(), m_text.size(), 0); };
    ssize_t size = readAll();
    for (; size == std::ssize(m_text); size = readAll())
        m_text.resize(2 * m_text.size());
    if (file.descriptor.get() >= m_keptDescriptorsBelow)
        file.descriptor.reset();
    return {m_text.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

SchedulerReading TaskFiles::readCounters()
{
    const std::string_view text = trimmed(readAnew(m_counters));
    return {.timeNs = wire::nowNs(),
            .runNs = parseInteger(before(text, " ")).value_or(0),
            .waitNs = parseInteger(between(text, " ", " ")).value_or(0),
            .turns = parseInteger(after(after(text, " "), " ")).value_or(0)};
}

std::optional<SchedulerReading> TaskFiles::read()
{
    const std::string_view status = readAnew(m_status);
    const std::string_view state = between(status, "\nState:\t", " ");
    if (state.empty() || state == "Z" || state == "X")
        return std::nullopt;
    const bool isAwake = state == "R";
    const int64_t sleeps = parseInteger(between(status, "\nvoluntary_ctxt_switches:\t", "\n")).value_or(0);
    SchedulerReading reading = readCounters();
    reading.isAwake = isAwake;
    reading.sleeps = sleeps;
    return reading;
}

std::optional<Registers> TaskFiles::sleepingAt()
{
    // "running", or numbers that end in the stack pointer and the program counter.
    std::string_view text = trimmed(readAnew(m_call));
    const auto takeLast = [&]() -> std::optional<uint64_t> {
        const size_t at = text.rfind(" 0x");
        if (at == std::string_view::npos)
            return std::nullopt;
        return parseInteger<uint64_t>(std::exchange(text, text.substr(0, at)).substr(at + 3), 16);
    };
    const std::optional<uint64_t> pc = takeLast();
    const std::optional<uint64_t> sp = takeLast();
    return pc && sp ? std::optional(Registers{*pc, *sp}) : std::nullopt;
}

std::string TaskFiles::name()
{
    return std::string(between(readAnew(m_status), "Name:\t", "\n"));
}

std::vector<pid_t> TaskFiles::namespaceIds()
{
    std::vector<pid_t> ids;
    for (std::string_view rest = between(readAnew(m_status), "\nNSpid:\t", "\n"); !rest.empty();
         rest = after(rest, "\t"))
        ids.push_back(parseInteger<pid_t>(before(rest, "\t")).value_or(0));
    return ids;
}

} // namespace gapline
