// `gapline pause` and `gapline resume`.

#include "app/cli/commands.h"
#include "app/cli/orders.h"
#include "collector/launch/control_socket.h"
#include "model/base/text.h"

#include <functional>

namespace gapline {
namespace {

/// The witness that each recorder forks looks the same, and is told by its parent.
bool isRecorder(const ProcessInfo& process)
{
    const auto looksSo = [](const ProcessInfo& p) {
        return p.arguments.size() > 2 && baseName(p.arguments[0]) == "gapline" && isRecordingCommand(p.arguments[1]) &&
               p.arguments[2] != "--serve";
    };
    return looksSo(process) && readProcess(process.parent).arguments != process.arguments;
}

std::vector<ProcessInfo> findRecorders(pid_t pid)
{
    constexpr const char* kWayOut = "Gapline cannot attach to a program that it did not start. Start it with: gapline "
                                    "profile --paused -- PROGRAM";
    std::vector<ProcessInfo> recorders = pid != 0 ? std::vector{readProcess(pid)} : ownProcesses();
    std::erase_if(recorders, std::not_fn(isRecorder));
    if (!recorders.empty())
        return recorders;
    if (pid == 0)
        throw Error("no gapline record of yours is running. {}", kWayOut);
    for (ProcessInfo above = readProcess(pid); above.parent > 0;) {
        above = readProcess(above.parent);
        if (isRecorder(above))
            throw Error("process {} is not a running gapline record, but runs under one. Give its pid, {}", pid,
                        above.pid);
    }
    throw Error("process {} is not a running gapline record. {}", pid, kWayOut);
}

/// One order to one recorder. Failures are thrown as Error.
class Errand {
public:
    Errand(const ProcessInfo& recorder, const Order& order) : m_pid(recorder.pid), m_link(connectToRecorder(recorder))
    {
        wire::sendMessage(m_link.get(), order);
        const auto receipt = await<Receipt>();
        if (!receipt.failure.empty())
            throw Error("recorder {}: {}", m_pid, receipt.failure);
        m_slice = receipt.slice;
    }

    const RunSlice& slice() const { return m_slice; }

    /// Says what became of the slice, once its file is finished.
    RecordResult awaitSlice()
    {
        RecordResult result = await<SliceOutcome>().result;
        if (!result.failure.empty())
            throw Error("{}", result.failure);
        sayRecorded(result);
        return result;
    }

private:
    template <class Message>
    Message await()
    {
        std::optional<Message> message = awaitMessage<Message>(m_link, m_bytes);
        if (!message)
            throw Error("recorder {} has ended", m_pid);
        return std::move(*message);
    }

    pid_t m_pid;
    FileDescriptor m_link;
    std::string m_bytes;
    RunSlice m_slice;
};

std::string describeResumed(pid_t pid, const RunSlice& slice)
{
    const std::string length = slice.durationNs > 0 ? " for " + formatDuration(slice.durationNs) : "";
    return fmt::format("resumed recorder {}{}, into {}", pid, length, slice.path.string());
}

/// A recorder that fails does not keep the order from the others. Returns the exit status.
template <class Item, class Act>
int forEachRecorder(std::vector<Item>& items, Act act)
{
    int status = 0;
    for (Item& item : items) {
        try {
            act(item);
        } catch (const Error& error) {
            say(error.what());
            status = 1;
        }
    }
    return status;
}

} // namespace

int runPause(const Request& request)
{
    std::vector<ProcessInfo> recorders = findRecorders(request.pid);
    std::vector<Errand> ending;
    const int status = forEachRecorder(recorders, [&](const ProcessInfo& recorder) {
        Errand errand(recorder, {.pauses = true});
        say(fmt::format("paused recorder {}", recorder.pid));
        if (errand.slice().isOver)
            ending.push_back(std::move(errand));
    });
    return std::max(status, forEachRecorder(ending, std::mem_fn(&Errand::awaitSlice)));
}

int runResume(const Request& request)
{
    std::vector<ProcessInfo> recorders = findRecorders(request.pid);
    std::vector<Errand> errands;
    const int status = forEachRecorder(recorders, [&](const ProcessInfo& recorder) {
        Errand errand(recorder, {.durationNs = request.durationNs});
        say(describeResumed(recorder.pid, errand.slice()));
        errands.push_back(std::move(errand));
    });
    if (status != 0 || !request.waits)
        return status;

    Request report{.asJson = request.asJson};
    for (Errand& errand : errands) {
        if (const RecordResult result = errand.awaitSlice(); result.isUseful)
            report.inputs.push_back(result.path);
    }
    if (report.inputs.empty())
        throw Error("there is nothing to report");
    return runReport(report);
}

} // namespace gapline
