#pragma once

// What a rule returns: items, edits, a remedy with its safety, and facts. Whether that is worth reporting, and in which
// place, is for the selector.

#include "model/analysis/edits.h"
#include "model/base/statistics.h"
#include "model/findings/finding.h"

#include <functional>

namespace gapline {

class FindingWriter;

/// A stretch in which a thread runs its own code.
struct HostStretch {
    TimeRange range;
    Index thread = kNoIndex;
    Index callBefore = kNoIndex;
    Index callAfter = kNoIndex;
};

/// The occurrences of one pattern, and what its fix does to them.
struct Pattern {
    std::vector<Index> sites; ///< The leading one first.
    int64_t count = 0;
    int64_t costNs = 0;
    std::vector<Occurrence> occurrences;
    std::vector<std::pair<Index, Item>> mainItems; ///< For a call, the item with most of its cost. The last counts.
    std::vector<HostStretch> stretches;            ///< Where samples can tell what the host did.
    Edits edits;
    std::vector<Index> hiddenCommands;        ///< With the fix they still run, but beside other work.
    std::vector<Index> neededWaits;           ///< The fix is only safe while these calls still block.
    bool removesTransfers = false;            ///< With those go their waits, on which other commands may have relied.
    std::vector<int64_t> nsByPart;            ///< Only where the occurrences do not tell in which parts the cost lies.
    std::vector<CoveredTime::Row> ledgerRows; ///< Those that an entry accounts for.

    void add(const Item& item, int64_t ns)
    {
        occurrences.push_back({item, ns});
        addTo(costNs, ns);
        ++count;
    }

    /// Adds to the cost of the latest occurrence.
    void addToLast(int64_t ns)
    {
        addTo(occurrences.back().costNs, ns);
        addTo(costNs, ns);
    }

    /// The same for an occurrence that is a call, with a cost that lies in another item.
    void addToLast(const Item& part, int64_t ns)
    {
        if (ns > occurrences.back().costNs)
            mainItems.emplace_back(occurrences.back().item.index, part);
        addToLast(ns);
    }

    const Occurrence& middle() const { return occurrences[occurrences.size() / 2]; }
    const Occurrence& worst() const { return *std::ranges::max_element(occurrences, {}, &Occurrence::costNs); }

    void join(const Pattern& other);
    /// Keeps the occurrences that a finding can show, the costliest first. The count and the cost stay.
    void keepCostliest();
};

/// Puts a claim that was kept into words. A rule binds its own facts to it.
using Wording = std::function<void(FindingWriter&)>;

struct Claim : Pattern {
    enum Kind : uint8_t {
        Cost,       ///< Time that its remedy could save.
        Fault,      ///< Wrong, whatever it costs.
        MinorFault, ///< The same, with no harm that a user would notice.
        Remark,     ///< Neither wrong nor slow. With a cost, that is not the run's time.
        Entry,      ///< Time that no rule explains.
        MainCost,   ///< The same, for commands that take most of the work.
    };
    /// Claims of one rule, remedy and subject in one loop are one finding, since one edit would fix them.
    using Subject = std::tuple<Index, Index, Index>;

    const Remedy* remedy = nullptr;
    Wording wording;
    Kind kind = Cost;
    bool isConclusive = true;                   ///< False where the program may need it, or want it so.
    bool predictsSaving = true;                 ///< False where the edits only bound what a fix could gain.
    bool mayBeSetUp = false;                    ///< It happens only once or twice, as the program's own set-up would.
    std::optional<Subject> subject = Subject(); ///< Without one, it is never joined.
    int64_t joinedCount = 1;
    std::string_view rule;
};

class Claims {
public:
    /// The claim is valid until the next is added. `remedy` is a constant.
    Claim& add(Pattern pattern, Index site, const Remedy& remedy, Wording wording)
    {
        pattern.sites.insert(pattern.sites.begin(), site);
        return all.emplace_back(Claim{std::move(pattern), &remedy, std::move(wording)});
    }

    std::vector<Claim> all;
};

} // namespace gapline
