#include "model/findings/coverage.h"

#include "model/findings/covered_time.h"

namespace gapline {
namespace {

constexpr uint8_t bitsOf(auto... kinds)
{
    return ((1U << kinds) | ...);
}

bool changesNothing(const Edit& edit)
{
    return edit.ns == 0 && !(bitsOf(edit.kind) & bitsOf(Edit::Remove, Edit::Unblock, Edit::Flush));
}

} // namespace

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
    if (edit.isOfCommand()) {
        m_commands[edit.item] |= bitsOf(edit.kind);
        return;
    }
    const Call& call = m_evidence.trace.calls[edit.item];
    for (Kinds& kinds : std::span(m_calls).subspan(edit.item, edit.callCount))
        kinds |= bitsOf(edit.kind);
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
        const Kinds taken = edit.isOfCommand() ? m_commands[edit.item] : m_calls[edit.item];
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
