#pragma once

#include "model/analysis/parts.h"
#include "model/findings/covered_time.h"
#include "model/findings/remedy.h"
#include "model/store/trials.h"

namespace gapline {

struct Occurrence {
    Item item;
    int64_t costNs = 0;
};

/// A claim that the selector has kept, in words. It can be shown without its trace, as in a comparison.
struct Finding {
    static constexpr size_t kMostShownOccurrences = 10'000;

    Remedy remedy;
    std::string rule;
    bool isProblem = false;  ///< Or else a note.
    bool isMainCost = false; ///< No fault is known, but most of the time goes here, so it ranks among the problems.
    std::string title;
    std::string explanation;
    std::string
        restOfTime; ///< Where `costNs` is not all that a table shows of its commands: "138 ms beside other work".

    int64_t count = 0;
    int64_t costNs = 0;
    std::optional<int64_t> savingNs; ///< Of this fix alone.
    bool isEstimated = false;        ///< Those rest on commands that were not timed.
    Part::Kind part = Part::StartUp; ///< Where most of it lies.
    int64_t gainInLoopNs = 0;        ///< How much of `gainNs` lies in its loop. Never more than that loop.
    int64_t loopNs = 0;              ///< Untraced, as is the next. Zero outside a loop.
    int64_t runNs = 0;
    int64_t requestCount = 0;               ///< Of its part, if that is a service's.
    std::optional<int64_t> requestSavingNs; ///< What those would gain in all. `savingNs` is only what the run would.

    Index site = 0;
    std::vector<Index> sites;                   ///< All that the fix touches, beginning with `site`.
    std::vector<Site> places;                   ///< The same, for showing.
    std::vector<Occurrence> occurrences;        ///< The costliest first.
    Index launch = kNoIndex;                    ///< A typical one, if the next step is to tune a kernel.
    bool isInEarlierRun = false;                ///< Of a comparison. It then has no occurrences.
    std::shared_ptr<const CoveredTime> covered; ///< Null for a finding of a comparison.

    std::vector<std::string> tryKeys; ///< What names it in another recording. None unless its fix can be tried.
    std::optional<FixTrial> trial;

    int64_t gainNs() const { return requestSavingNs.value_or(savingNs.value_or(costNs)); }
    /// On average. Only for a finding in requests.
    int64_t gainPerRequestNs() const { return (loopNs > 0 ? gainInLoopNs : gainNs()) / requestCount; }
    bool isProminent() const { return isProblem || isMainCost; }
    /// An empty one if it is not known.
    Site place() const { return site != 0 ? places.front() : Site(); }
};

static_assert(!std::is_default_constructible_v<Safety> && !std::is_default_constructible_v<Finding>);

} // namespace gapline
