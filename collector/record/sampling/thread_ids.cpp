#include "collector/record/sampling/thread_ids.h"

#include "collector/launch/process_table.h"
#include "collector/record/sampling/task_files.h"

namespace gapline {

ThreadFinder::ThreadFinder(pid_t pid) : m_pid(pid), m_isInNamespace(TaskFiles(pid, pid).namespaceIds().size() > 1) {}

std::vector<ThreadIds> ThreadFinder::list()
{
    std::vector<ThreadIds> threads;
    for (const pid_t outer : threadsOf(m_pid).value_or(std::vector<pid_t>())) {
        if (!m_isInNamespace)
            threads.push_back({outer, outer});
        else if (const auto known = m_ownIds.find(outer); known != m_ownIds.end())
            threads.push_back({outer, known->second});
        else if (const std::vector<pid_t> ids = TaskFiles(m_pid, outer).namespaceIds(); !ids.empty())
            threads.push_back({outer, ids.back()});
    }
    if (m_isInNamespace) {
        m_ownIds.clear();
        for (const ThreadIds& thread : threads)
            m_ownIds[thread.outer] = thread.own;
    }
    return threads;
}

std::optional<ThreadIds> ThreadFinder::find(pid_t ownId) const
{
    if (!m_isInNamespace && access(fmt::format("/proc/{}/task/{}", m_pid, ownId).c_str(), F_OK) == 0)
        return ThreadIds{ownId, ownId};
    for (const auto& [outer, own] : m_ownIds) {
        if (own == ownId)
            return ThreadIds{outer, own};
    }
    return std::nullopt;
}

} // namespace gapline
