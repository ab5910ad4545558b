#include "model/findings/covered_time.h"

#include "model/analysis/policy.h"

namespace gapline {

Index commandAfterWait(const Evidence& evidence, const Call& wait)
{
    const std::span<const Index> later = evidence.threads.callsFrom(wait.thread, wait.endNs);
    for (const Index i : later.first(std::min<size_t>(later.size(), policy::kLongestSearch))) {
        const Call& call = evidence.trace.calls[i];
        if (call.hasCommand || call.blocks)
            return call.command();
    }
    return kNoIndex;
}

CoveredTime::CoveredTime(const Evidence& evidence, const Edits& edits, std::span<const Index> hiddenCommands,
                         std::vector<Row> rows)
    : m_rows(std::move(rows))
{
    for (const Edit& edit : edits.all())
        addEdit(evidence, edit);
    for (const Index command : hiddenCommands)
        addRun(evidence.trace, command);
    for (std::vector<Index>& items : m_items)
        std::ranges::sort(items);
    std::ranges::sort(m_sleeps);
}

void CoveredTime::add(PathCause cause, Index item)
{
    if (item != kNoIndex)
        m_items[static_cast<size_t>(cause)].push_back(item);
}

void CoveredTime::addRun(const Trace& trace, Index command)
{
    add(trace.commands[command].kind() == CommandKind::Kernel ? PathCause::Kernel : PathCause::Transfer, command);
}

void CoveredTime::addEdit(const Evidence& evidence, const Edit& edit)
{
    const Trace& trace = evidence.trace;
    if (edit.kind == Edit::SpeedUp)
        return addRun(trace, edit.item);
    if (edit.kind == Edit::Hasten || edit.kind == Edit::Flush)
        return add(PathCause::Launch, edit.item);
    const Call& call = trace.calls[edit.item];
    if (edit.kind == Edit::ShortenCode || edit.kind == Edit::ShortenSleep) {
        const std::span<const Index> later = evidence.threads.callsFrom(call.thread, call.endNs);
        if (later.empty())
            return;
        return edit.kind == Edit::ShortenCode ? add(PathCause::HostCode, later[0]) : m_sleeps.push_back(later[0]);
    }
    for (Index i = 0; i < edit.callCount; ++i)
        add(PathCause::HostCall, edit.item + i);
    if (edit.kind == Edit::Remove && call.hasCommand) {
        add(PathCause::Launch, call.command());
        addRun(trace, call.command());
    }
    if (!call.blocks)
        return;
    add(PathCause::Return, edit.item);
    // Without the wait, the next command is launched while others run.
    if (edit.kind != Edit::Shorten)
        add(PathCause::Launch, commandAfterWait(evidence, call));
}

bool CoveredTime::isChanged(PathCause cause, Index item) const
{
    return std::ranges::binary_search(m_items[static_cast<size_t>(cause)], item);
}

bool CoveredTime::accountsFor(const Ledger::Key& key, int64_t ns) const
{
    return std::ranges::any_of(m_rows, [&](const Row& row) { return row.key == key && row.range.holds(ns); });
}

} // namespace gapline
