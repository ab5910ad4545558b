#include "model/analysis/ledger.h"

#include "model/base/statistics.h"

#include <map>

namespace gapline {
namespace {

using RowSums = std::map<Ledger::Key, int64_t>;

std::vector<Ledger::Row> sortedRows(const RowSums& sums)
{
    std::vector<Ledger::Row> rows;
    rows.reserve(sums.size());
    for (const auto& [key, ns] : sums)
        rows.push_back({key, ns});
    std::ranges::stable_sort(rows, std::greater(), &Ledger::Row::ns);
    return rows;
}

int64_t sumWhere(const std::vector<Ledger::Row>& rows, auto counts)
{
    int64_t ns = 0;
    for (const Ledger::Row& row : rows) {
        if (counts(row.cause))
            ns += row.ns;
    }
    return ns;
}

} // namespace

Ledger::Key Ledger::Key::of(const Trace& trace, const PathPiece& piece)
{
    const bool isOpenCall =
        piece.item.kind == Item::Call && piece.item.index != kNoIndex && trace.calls[piece.item.index].isOpen;
    if (piece.item.index == kNoIndex || (piece.cause == PathCause::Untimed && !isOpenCall))
        return {piece.cause};
    if (piece.item.kind == Item::Command) {
        const Command& command = trace.commands[piece.item.index];
        return {piece.cause, trace.siteOf(command), command.name};
    }
    const Call& call = trace.calls[piece.item.index];
    if (piece.cause == PathCause::HostCode)
        return {piece.cause, call.site};
    return {piece.cause, call.site, call.function};
}

std::string Ledger::Key::nameOfSubject(const Trace& trace) const
{
    if (subject == kNoIndex)
        return {};
    const bool isCall = cause == PathCause::HostCall || cause == PathCause::Return || cause == PathCause::Untimed;
    return isCall ? trace.functions[subject].name : trace.names[subject];
}

int64_t Ledger::untracedNs() const
{
    return sumWhere(rows, [](PathCause) { return true; });
}

int64_t Ledger::nsOf(PathCause cause) const
{
    return sumWhere(rows, [cause](PathCause own) { return own == cause; });
}

int64_t Ledger::nsOf(Resource resource) const
{
    return sumWhere(rows, [resource](PathCause own) { return resourceOf(own) == resource; });
}

void Ledger::add(const Ledger& other)
{
    RowSums sums;
    for (const Ledger* ledger : std::initializer_list<const Ledger*>{this, &other}) {
        for (const Row& row : ledger->rows)
            sums[row] += row.ns;
    }
    rows = sortedRows(sums);
    tracingNs += other.tracingNs;
    pausedNs += other.pausedNs;
    waitingNs += other.waitingNs;
}

std::optional<Resource> resourceOf(PathCause cause)
{
    switch (cause) {
    case PathCause::Kernel:
        return Resource::Kernels;
    case PathCause::Transfer:
        return Resource::Transfers;
    case PathCause::HostCode:
    case PathCause::HostCall:
        return Resource::Host;
    case PathCause::Launch:
    case PathCause::Return:
        return Resource::Waits;
    default:
        return std::nullopt;
    }
}

RunLedger::RunLedger(const Replay& replay, const TimeRange& range) : m_isOnPath(replay.evidence().trace.commands.size())
{
    const TimeRange work = replay.evidence().work;
    for (const Part& part : replay.evidence().parts) {
        for (const TimeRange& side : {TimeRange{.endNs = work.startNs}, work, TimeRange{.startNs = work.endNs}}) {
            const TimeRange section = part.range.within(range).within(side);
            if (!section.isEmpty())
                m_sections.push_back({section, &part, sum(replay, section)});
        }
    }
}

Ledger RunLedger::sum(const Replay& replay, const TimeRange& range)
{
    Ledger ledger;
    RowSums sums;
    forEachPiece(replay, range, [&](const PathPiece& piece) {
        if (piece.cause == PathCause::Tracing)
            ledger.tracingNs += piece.ns;
        else if (piece.cause == PathCause::Paused)
            ledger.pausedNs += piece.ns;
        else if (piece.cause == PathCause::Waiting)
            ledger.waitingNs += piece.ns;
        else
            sums[Ledger::Key::of(replay.evidence().trace, piece)] += piece.ns;
        if (piece.cause == PathCause::Kernel || piece.cause == PathCause::Transfer)
            m_isOnPath[piece.item.index] = true;
    });
    ledger.rows = sortedRows(sums);
    return ledger;
}

Ledger RunLedger::within(const TimeRange& range) const
{
    Ledger sum;
    for (const Section& section : m_sections) {
        if (range.holds(section.range.startNs))
            sum.add(section.ledger);
    }
    return sum;
}

} // namespace gapline
