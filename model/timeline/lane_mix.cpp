#include "model/timeline/lane_mix.h"

#include "model/base/statistics.h"
#include "model/timeline/host_lane.h"
#include "model/timeline/segments.h"

#include <set>

namespace gapline {
namespace {

/// FNV-1a, since std::hash may differ between builds.
uint32_t stableHash(std::string_view text)
{
    uint32_t hash = 2'166'136'261U;
    for (const char c : text)
        hash = (hash ^ static_cast<uint8_t>(c)) * 16'777'619U;
    return hash;
}

template <class AddOne>
MixIndex indexOfRow(const SliceRow& row, size_t kindCount, const AddOne& addOne)
{
    return {row.size(), kindCount, [&row, addOne](size_t first, size_t end, MixIndex::Mix& mix) {
                for (size_t i = first; i < end; ++i)
                    addOne(row.item(i), TimeRange{row.startNs(i), row.endNs(i)}, mix);
            }};
}

/// Walking a gap costs as much as the calls in it, so each gap's shares are kept.
MixIndex indexOfGaps(const SliceRow& row, const Profile& profile, Index device, const Job& job)
{
    constexpr int64_t kWhole = UINT16_MAX;
    using Shares = std::array<uint16_t, kGapKindCount>;
    const std::vector<Gap>& gaps = profile.devices[device].gaps;
    const auto shares = std::make_shared<std::vector<Shares>>(gaps.size());
    for (Index i = 0; i < gaps.size(); ++i) {
        job.step("Laying out", i, gaps.size());
        std::array<int64_t, kLookCount> times{};
        forEachGapSegment(profile, {Item::Gap, i, device}, {}, [&times](const Segment& segment) {
            times[static_cast<size_t>(segment.look)] += segment.range.lengthNs();
        });
        for (size_t kind = 0; kind < kGapKindCount; ++kind) {
            const int64_t ns = times[static_cast<size_t>(lookOfGapKind(kind))];
            (*shares)[i][kind] = static_cast<uint16_t>(scaled(kWhole, ratio(ns, gaps[i].lengthNs())));
        }
    }
    return indexOfRow(row, kGapKindCount, [shares](Index gap, const TimeRange& range, MixIndex::Mix& mix) {
        const double unitNs = ratio(range.lengthNs(), kWhole);
        for (size_t kind = 0; kind < kGapKindCount; ++kind)
            mix[kind] += static_cast<int64_t>(unitNs * (*shares)[gap][kind]);
    });
}

void addWaiting(const Command& command, const TimeRange& range, MixIndex::Mix& mix)
{
    const auto of = [&](WaitKind kind) -> int64_t& { return mix[static_cast<size_t>(kind)]; };
    if (!command.has(Submit)) {
        of(WaitKind::Unknown) += range.lengthNs();
        return;
    }
    const int64_t submitNs = std::clamp(command.ns[Submit], range.startNs, range.endNs);
    of(WaitKind::Queued) += submitNs - range.startNs;
    of(WaitKind::Submitted) += range.endNs - submitNs;
}

} // namespace

CallKind kindOf(const Trace& trace, const Call& call)
{
    constexpr int kDeviceNotFound = -1; // The routine result for a program that looks for a GPU.
    if (call.error != 0 && call.error != kDeviceNotFound)
        return CallKind::Failed;
    return call.blocks                               ? CallKind::Wait
           : trace.roleOf(call) == CallRole::Enqueue ? CallKind::Enqueue
           : trace.roleOf(call) == CallRole::Build   ? CallKind::Build
                                                     : CallKind::Other;
}

KernelSlots::KernelSlots(const Profile& profile, const KernelSlots* like) : m_slotOfName(profile.trace.names.size())
{
    // By name. Where the pure hues are too few, the kernels that take most time choose first.
    const std::vector<Total>& totals = profile.totals.kernels;
    int64_t allNs = 0;
    for (const Total& total : totals)
        addTo(allNs, total.estimatedNs());
    std::set<std::tuple<bool, std::string, Index>> kernels;
    for (const Total& total : totals)
        kernels.emplace(totals.size() > kHues && ratio(total.estimatedNs(), allNs) < 0.045, total.name, total.key);
    std::array<int64_t, kCount> uses{};
    if (like)
        m_slots = like->m_slots;
    for (const auto& [name, slot] : m_slots)
        ++uses[slot];
    for (const auto& [isMinor, name, key] : kernels) {
        const auto [entry, isNew] = m_slots.try_emplace(name);
        if (isNew) {
            // From the hue of its name on, the pure hues before their shades, and last those like one in use.
            const auto costOf = [&](size_t slot) {
                return std::tuple(uses[slot], slot / kHues, uses[slot / kHues * kHues + (slot + kHues / 2) % kHues]);
            };
            const size_t hue = stableHash(name) % kHues;
            size_t best = hue;
            for (size_t i = 1; i < kCount; ++i) {
                const size_t slot = i / kHues * kHues + (hue + i) % kHues;
                best = costOf(slot) < costOf(best) ? slot : best;
            }
            ++uses[best];
            entry->second = static_cast<uint8_t>(best);
        }
        m_slotOfName[key] = entry->second;
        m_names[entry->second] = m_names[entry->second].empty() ? name : "several kernels";
        m_kindCount = std::max<size_t>(m_kindCount, entry->second + 2U);
    }
}

std::optional<size_t> KernelSlots::slotOf(const std::string& name) const
{
    const auto found = m_slots.find(name);
    return found != m_slots.end() ? std::optional<size_t>(found->second) : std::nullopt;
}

void indexMixes(Lane& lane, const Profile& profile, const KernelSlots& slots, const Job& job)
{
    using Mix = MixIndex::Mix;
    const Trace& trace = profile.trace;
    for (const SliceRow& row : lane.rows) {
        job.throwIfStopped();
        if (lane.kind == LaneKind::Calls)
            lane.mixes.push_back(indexOfRow(
                row, static_cast<size_t>(CallKind::Failed) + 1, [&trace](Index call, const TimeRange& range, Mix& mix) {
                    mix[static_cast<size_t>(kindOf(trace, trace.calls[call]))] += range.lengthNs();
                }));
        else if (lane.kind == LaneKind::Waiting)
            lane.mixes.push_back(indexOfRow(row, static_cast<size_t>(WaitKind::Unknown) + 1,
                                            [&trace](Index command, const TimeRange& range, Mix& mix) {
                                                addWaiting(trace.commands[command], range, mix);
                                            }));
        else if (lane.kind == LaneKind::Running)
            lane.mixes.push_back(
                indexOfRow(row, slots.kindCount(), [&trace, &slots](Index command, const TimeRange& range, Mix& mix) {
                    mix[slots.kindOf(trace.commands[command])] += range.lengthNs();
                }));
        else if (lane.kind == LaneKind::HostCode)
            lane.mixes.push_back(indexOfHostRow(row, trace, lane.owner));
        else if (lane.kind == LaneKind::Gaps)
            lane.mixes.push_back(indexOfGaps(row, profile, lane.owner, job));
    }
}

} // namespace gapline
