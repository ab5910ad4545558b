#include "model/findings/coverage.h"

#include "model/analysis/policy.h"

#include <set>

namespace gapline {
namespace {

constexpr uint8_t bitsOf(auto... kinds)
{
    return ((1U << kinds) | ...);
}

bool isAboutCommand(const Edit& edit)
{
    return edit.kind >= Edit::Hasten;
}

bool changesNothing(const Edit& edit)
{
    return edit.ns == 0 && !(bitsOf(edit.kind) & bitsOf(Edit::Remove, Edit::Unblock, Edit::Flush));
}

/// The next that its thread enqueues, unless it waits again first.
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

class CoveredTime {
public:
    explicit CoveredTime(const Evidence& evidence) : m_evidence(evidence), m_trace(evidence.trace) {}

    void addEdit(const Edit& edit)
    {
        if (edit.kind == Edit::SpeedUp)
            return addRun(edit.item);
        if (isAboutCommand(edit))
            return add(PathCause::Launch, {Item::Command, edit.item});
        const Call& call = m_trace.calls[edit.item];
        if (edit.kind == Edit::ShortenCode || edit.kind == Edit::ShortenSleep) {
            const std::span<const Index> later = m_evidence.threads.callsFrom(call.thread, call.endNs);
            return add(PathCause::HostCode, {Item::Call, later.empty() ? kNoIndex : later[0]});
        }
        add(PathCause::HostCall, {Item::Call, edit.item});
        add(PathCause::Return, {Item::Call, edit.item});
        if (edit.kind == Edit::Remove && call.hasCommand) {
            add(PathCause::Launch, {Item::Command, call.command()});
            addRun(call.command());
        }
        if (edit.kind != Edit::Shorten && call.blocks)
            add(PathCause::Launch, {Item::Command, commandAfterWait(m_evidence, call)});
    }

    void addRun(Index command)
    {
        const bool isKernel = m_trace.commands[command].kind() == CommandKind::Kernel;
        add(isKernel ? PathCause::Kernel : PathCause::Transfer, {Item::Command, command});
    }

    std::set<Ledger::Key> keys;

private:
    void add(PathCause cause, const Item& item)
    {
        if (item.index != kNoIndex)
            keys.insert(Ledger::Key::of(m_trace, {cause, 0, item}));
    }

    const Evidence& m_evidence;
    const Trace& m_trace;
};

} // namespace

std::vector<Ledger::Key> timeCoveredBy(const Evidence& evidence, const Claim& claim)
{
    CoveredTime covered(evidence);
    covered.keys.insert(claim.ledgerKeys.begin(), claim.ledgerKeys.end());
    for (const Edit& edit : claim.edits.all()) {
        if (!changesNothing(edit))
            covered.addEdit(edit);
    }
    for (const Index command : claim.hiddenCommands)
        covered.addRun(command);
    return {covered.keys.begin(), covered.keys.end()};
}

Coverage::Coverage(const Evidence& evidence)
    : m_evidence(evidence), m_calls(evidence.trace.calls.size()), m_commands(evidence.trace.commands.size()),
      m_isLaunchHidden(m_commands.size())
{
}

void Coverage::add(const Claim& claim)
{
    for (const Edit& edit : claim.edits.all()) {
        if (!changesNothing(edit))
            add(edit);
    }
    for (const Index command : claim.hiddenCommands)
        m_commands[command] |= bitsOf(Edit::SpeedUp);
    if (!claim.edits.isEmpty())
        return;
    for (const auto& [item, costNs] : claim.occurrences) {
        if (item.kind == Item::Command)
            m_commands[item.index] |= bitsOf(Edit::SpeedUp);
    }
}

void Coverage::add(const Edit& edit)
{
    if (isAboutCommand(edit)) {
        m_commands[edit.item] |= bitsOf(edit.kind);
        return;
    }
    const Call& call = m_evidence.trace.calls[edit.item];
    m_calls[edit.item] |= bitsOf(edit.kind);
    if (edit.kind == Edit::Remove) {
        m_calls[edit.item] |= bitsOf(Edit::Unblock, Edit::Shorten);
        if (call.hasCommand)
            m_commands[call.command()] |= bitsOf(Edit::Hasten, Edit::Flush, Edit::SpeedUp);
    }
    if (!call.blocks || !(m_calls[edit.item] & bitsOf(Edit::Unblock)))
        return;
    if (const Index command = commandAfterWait(m_evidence, call); command != kNoIndex)
        m_isLaunchHidden[command] = true;
}

Edits Coverage::openPartOf(const Edits& edits) const
{
    Edits open;
    open.reserve(edits.all().size());
    for (const Edit& edit : edits.all()) {
        const Kinds taken = isAboutCommand(edit) ? m_commands[edit.item] : m_calls[edit.item];
        if (!(taken & bitsOf(edit.kind)))
            open.add(edit);
    }
    return open;
}

bool Coverage::explains(const PathPiece& piece) const
{
    const Index item = piece.item.index;
    switch (piece.cause) {
    case PathCause::Kernel:
    case PathCause::Transfer:
        return m_commands[item] & bitsOf(Edit::SpeedUp);
    case PathCause::Launch:
        return m_isLaunchHidden[item] || (m_commands[item] & bitsOf(Edit::Hasten, Edit::Flush));
    case PathCause::HostCall:
    case PathCause::Return:
        return m_calls[item] & bitsOf(Edit::Shorten, Edit::Unblock);
    case PathCause::HostCode:
        return piece.callBefore != kNoIndex &&
               (m_calls[piece.callBefore] & bitsOf(Edit::ShortenCode, Edit::ShortenSleep));
    default:
        return false;
    }
}

} // namespace gapline
