#pragma once

// What the scheduler says about another process's thread. It needs no privilege.

#include "collector/record/sampling/frame_rules.h"
#include "collector/record/sampling/time_ledger.h"
#include "collector/wire/file_descriptor.h"

namespace gapline {

class TaskFiles {
public:
    /// A file stays open between reads if it gets a descriptor below `keptDescriptorsBelow`.
    TaskFiles(pid_t pid, pid_t tid, int keptDescriptorsBelow = 0);

    /// Nothing once the thread has ended.
    std::optional<SchedulerReading> read();
    /// Without the state and the count of sleeps, which cost several times as much.
    SchedulerReading readCounters();
    /// Nothing unless it is asleep.
    std::optional<Registers> sleepingAt();
    std::string name();
    /// Its id in each PID namespace, from that of /proc to its own. Empty once it has ended.
    std::vector<pid_t> namespaceIds();

private:
    struct File {
        const char* name = nullptr;
        FileDescriptor descriptor;
    };

    /// The whole file, valid until the next read. Empty once the thread has ended.
    std::string_view readAnew(File& file);

    std::string m_folder;
    int m_keptDescriptorsBelow;
    File m_status{"status"};
    File m_counters{"schedstat"};
    File m_call{"syscall"};
    std::string m_text;
};

} // namespace gapline
