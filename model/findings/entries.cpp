#include "model/findings/entries.h"

#include "model/analysis/host_moments.h"
#include "model/analysis/policy.h"
#include "model/findings/entry_claims.h"

#include <map>

namespace gapline {
namespace {

/// The sections whose host time, or overhead, makes one entry.
struct Region {
    Zone zone = Zone::OutsideLoops;
    const Part* loop = nullptr;

    auto operator<=>(const Region&) const = default; // NOLINT(modernize-use-nullptr): it means the compiler's own 0.
};

Region regionOf(const RunLedger::Section& section, const TimeRange& work)
{
    if (section.part->kind == Part::Steady)
        return {Zone::Loop, section.part};
    if (section.range.endNs <= work.startNs)
        return {Zone::BeforeWork};
    return {section.range.startNs >= work.endNs ? Zone::AfterWork : Zone::OutsideLoops};
}

bool holdsLargestOfLoop(const OpenRows& rows)
{
    return std::ranges::any_of(rows, &OpenRow::isLargestOfLoop);
}

class EntryFinder {
public:
    EntryFinder(const Replay& replay, const RunLedger& ledger, const Significance& significance)
        : m_replay(replay), m_evidence(replay.evidence()), m_ledger(ledger), m_significance(significance)
    {
    }

    std::vector<Selected> find(const Coverage& coverage)
    {
        for (const RunLedger::Section& section : m_ledger.sections())
            collect(section, coverage);
        std::map<PathCause, OpenRows> commands;
        for (auto& [region, rows] : m_regions) {
            if (region.loop)
                markLargestRow(*region.loop, rows);
            std::map<std::optional<Resource>, OpenRows> byResource;
            for (const auto& [key, row] : rows) {
                if (key.cause == PathCause::Kernel || key.cause == PathCause::Transfer)
                    commands[key.cause].push_back(&row);
                else
                    byResource[resourceOf(key.cause)].push_back(&row);
            }
            for (auto& [resource, ofResource] : byResource)
                addIdleTime(resource, sorted(std::move(ofResource)), region.zone);
        }
        for (auto& [cause, rows] : commands)
            addCommands(sorted(std::move(rows)));
        return std::move(m_entries);
    }

private:
    using Rows = std::map<Ledger::Key, OpenRow>;

    static OpenRows sorted(OpenRows rows)
    {
        std::ranges::stable_sort(rows, std::greater(), &OpenRow::costNs);
        return rows;
    }

    void collect(const RunLedger::Section& section, const Coverage& coverage)
    {
        const Trace& trace = m_evidence.trace;
        const auto part = static_cast<size_t>(section.part - m_evidence.parts.data());
        const Region region = regionOf(section, m_evidence.work);
        Rows& rows = m_regions[region];
        if (region.zone == Zone::OutsideLoops)
            m_setUpNs += m_ledger.within(section.range).nsOf(Resource::Host);
        forEachPiece(m_replay, section.range, [&](const PathPiece& piece) {
            if (piece.item.index == kNoIndex)
                return;
            const Ledger::Key key = Ledger::Key::of(trace, piece);
            if (coverage.explains(piece)) {
                if (key.cause == PathCause::Kernel || key.cause == PathCause::Transfer)
                    m_takenNs[key.subject] += piece.ns;
                return;
            }
            OpenRow& row = rows[key];
            row.key = key;
            if (row.ledgerRows.empty() || row.ledgerRows.back().range != section.range)
                row.ledgerRows.push_back({key, section.range});
            row.nsByPart.resize(m_evidence.parts.size());
            row.nsByPart[part] += piece.ns;
            if (row.count > 0 && row.occurrences.back().item == piece.item)
                row.addToLast(piece.ns);
            else
                row.add(piece.item, piece.ns);
            if (row.occurrences.size() > policy::kFarFactor * Finding::kMostShownOccurrences)
                row.keepCostliest();
            const Index thread =
                piece.cause == PathCause::HostCode ? Index{trace.calls[piece.item.index].thread} : kNoIndex;
            if (thread != kNoIndex && !samplesIn(trace, thread, piece.range).empty())
                row.stretches.push_back({piece.range, thread});
        });
    }

    /// Unless claims explain most of it.
    void markLargestRow(const Part& loop, Rows& rows) const
    {
        const Ledger ledger = m_ledger.within(loop.range);
        const auto open = ledger.rows.empty() ? rows.end() : rows.find(ledger.rows[0]);
        if (open != rows.end())
            open->second.isLargestOfLoop = policy::isMost(open->second.costNs, ledger.rows[0].ns);
    }

    bool isLarge(const Claim& claim) const
    {
        return m_significance.isWorthPricing(claim, m_significance.locate(claim));
    }

    void add(Claim claim, Claim::Kind kind = Claim::Entry)
    {
        claim.rule = kEntryRule;
        claim.kind = kind;
        const Location location = m_significance.locate(claim);
        const int64_t costNs = claim.costNs;
        m_entries.push_back({std::move(claim), location, Worth::Note, costNs});
    }

    void addIdleTime(std::optional<Resource> resource, const OpenRows& rows, Zone zone)
    {
        if (!resource) {
            for (const OpenRow* row : rows) {
                if (row->key.subject != kNoIndex)
                    add(claimOpenWait(*row));
                else if (row->isLargestOfLoop)
                    add(claimUntimed(*row));
            }
            return;
        }
        Claim claim =
            resource == Resource::Host ? claimHostTime(m_evidence.trace, rows, zone) : claimOverhead(m_evidence, rows);
        const bool isOutsideWork = zone == Zone::BeforeWork || zone == Zone::AfterWork;
        const bool isMuchOfRun =
            claim.costNs >= policy::kLongGapNs && ratio(claim.costNs, m_significance.runNs()) >= policy::kLargeShare;
        if (holdsLargestOfLoop(rows) || (isOutsideWork ? isMuchOfRun : isLarge(claim)))
            add(std::move(claim));
    }

    void addCommands(const OpenRows& rows)
    {
        std::map<Index, OpenRows> byName;
        int64_t allNs = 0;
        for (const OpenRow* row : rows) {
            byName[row->key.subject].push_back(row);
            allNs += row->costNs;
        }
        // With more time untimed than a command takes, another could be the larger by far.
        const int64_t untimedNs = m_ledger.within().nsOf(PathCause::Untimed);
        std::vector<Claim> claims;
        bool isAnyLarge = false;
        for (const auto& [name, ofName] : byName) {
            Claim claim = claimCommands(m_evidence.trace, ofName, m_takenNs[name]);
            const bool isOwnLarge = isLarge(claim) && claim.costNs >= untimedNs;
            isAnyLarge |= isOwnLarge;
            if (isOwnLarge || holdsLargestOfLoop(ofName))
                claims.push_back(std::move(claim));
        }
        const int64_t workNs = m_significance.workNs();
        if (!isAnyLarge && byName.size() > 1 && policy::isMost(allNs, workNs))
            return add(claimManyCommands(m_evidence.trace, rows));
        for (Claim& claim : claims) {
            // In a short run, builds and other set-up between the commands would hide the kernel that matters.
            const int64_t baseNs = rows[0]->key.cause == PathCause::Kernel ? workNs - m_setUpNs : workNs;
            const Claim::Kind kind = policy::isMost(claim.costNs, baseNs) ? Claim::MainCost : Claim::Entry;
            add(std::move(claim), kind);
        }
    }

    const Replay& m_replay;
    const Evidence& m_evidence;
    const RunLedger& m_ledger;
    const Significance& m_significance;
    std::map<Region, Rows> m_regions;
    std::vector<Selected> m_entries;
    std::map<Index, int64_t> m_takenNs; ///< By the name of a command: what claims have of its time on the path.
    int64_t m_setUpNs = 0;              ///< The host's time between commands, outside any loop.
};

} // namespace

std::vector<Selected> findEntries(const Replay& replay, const RunLedger& ledger, const Significance& significance,
                                  const Coverage& coverage)
{
    // Without a command that has times, nothing tells the host's work from its waiting.
    if (replay.evidence().work.isEmpty())
        return {};
    return EntryFinder(replay, ledger, significance).find(coverage);
}

} // namespace gapline
