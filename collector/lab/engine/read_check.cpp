#include "collector/lab/engine/read_check.h"

#include "model/base/text.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace gapline {
namespace {

std::multiset<uint64_t> hashesOf(const DeviceReads& reads)
{
    std::multiset<uint64_t> hashes;
    for (const TrialBoard::Read& read : reads.last)
        hashes.insert(read.hash);
    return hashes;
}

/// The reads of `some` that `others` do not have.
int64_t countUnmatched(const DeviceReads& some, const DeviceReads& others)
{
    std::vector<uint64_t> unmatched;
    std::ranges::set_difference(hashesOf(some), hashesOf(others), std::back_inserter(unmatched));
    return std::ssize(unmatched);
}

std::map<uint64_t, uint64_t> lastHashBySize(const DeviceReads& reads)
{
    std::map<uint64_t, uint64_t> hashes;
    for (const TrialBoard::Read& read : reads.last)
        hashes[read.bytes] = read.hash;
    return hashes;
}

/// Whether one run only leaves out reads of intermediate states: the kernels run as often, and each size of read ends
/// with the same data.
bool skipsOnlyEarlierStates(const RunResults& fewer, const RunResults& more)
{
    const bool isSubset =
        fewer.reads->last.size() == fewer.reads->count && countUnmatched(*fewer.reads, *more.reads) == 0;
    return isSubset && fewer.launchCount == more.launchCount &&
           lastHashBySize(*fewer.reads) == lastHashBySize(*more.reads);
}

std::string describeReads(const DeviceReads& reads)
{
    return fmt::format("{} in {}", formatBytes(static_cast<int64_t>(reads.bytes)),
                       formatCount(static_cast<int64_t>(reads.count), "read"));
}

} // namespace

void compareReads(const RunResults& expected, const RunResults& run, Agreement& agreement)
{
    const DeviceReads& before = *expected.reads;
    const DeviceReads& after = *run.reads;
    const bool hasSameShape = before.count == after.count && before.bytes == after.bytes;
    const bool readsLess = after.count < before.count;
    if (hasSameShape || (readsLess ? skipsOnlyEarlierStates(run, expected) : skipsOnlyEarlierStates(expected, run)))
        agreement.compared.emplace_back("reads");
    else
        return agreement.raise(Agreement::Doubtful,
                               fmt::format("it reads back {}, which cannot be matched with the {} before",
                                           describeReads(after), describeReads(before)));
    if (!hasSameShape) {
        const auto extraCount =
            static_cast<int64_t>(readsLess ? before.count - after.count : after.count - before.count);
        agreement.leftOut.push_back(formatCount(extraCount, "read") + " of earlier states, which only one side makes");
    } else if (after.last.size() < after.count && before.hash != after.hash) {
        agreement.raise(Agreement::Differs, "it reads other data from the device");
    } else if (before.hash != after.hash) {
        agreement.raise(Agreement::Differs, fmt::format("it gets other bytes in {} of {} from the device",
                                                        formatCount(countUnmatched(after, before)),
                                                        formatCount(static_cast<int64_t>(after.count), "read")));
    }
}

} // namespace gapline
