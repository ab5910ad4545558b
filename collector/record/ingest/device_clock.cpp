#include "collector/record/ingest/device_clock.h"

#include "collector/wire/clock.h"
#include "model/base/text.h"
#include "model/format/stamp_check.h"

#include <bit>

namespace gapline {
namespace {

constexpr size_t kMaxEpochs = 64;
constexpr int64_t kJumpNs = 1'000'000;
constexpr int64_t kInverseMaxDrift = 100;
constexpr int64_t kPausePerFitTime = 20;

} // namespace

DeviceClock::Epoch* DeviceClock::epochFor(const Bracket& bracket, bool mayStartOne)
{
    for (auto epoch = m_epochs.rbegin(); epoch != m_epochs.rend(); ++epoch) {
        Bracket& known = epoch->bracket;
        const int64_t driftNs = std::abs(bracket.atNs - known.atNs) / kInverseMaxDrift;
        if (bracket.lowNs - driftNs - kJumpNs > known.highNs || bracket.highNs + driftNs + kJumpNs < known.lowNs)
            continue;
        const int64_t lowNs = std::max(bracket.lowNs, known.lowNs - driftNs);
        const int64_t highNs = std::min(bracket.highNs, known.highNs + driftNs);
        if (mayStartOne)
            known = lowNs <= highNs ? Bracket{lowNs, highNs, bracket.atNs} : bracket;
        return &*epoch;
    }
    if (!m_epochs.empty() && (!mayStartOne || m_epochs.size() == kMaxEpochs))
        return nullptr;
    return &m_epochs.emplace_back(Epoch{m_ids.next(), bracket});
}

void DeviceClock::place(CommandRow& row, const HostView& host, bool isMarker)
{
    Epoch* epoch = nullptr;
    if (row.valid != 0) {
        const int64_t first = row.raw[static_cast<size_t>(std::countr_zero(row.valid))].value_or(0);
        const int64_t last = row.raw[static_cast<size_t>(std::bit_width(row.valid) - 1)].value_or(0);
        // One or two stamps that fit no known clock are more likely absurd than the first of a new one. Not so a run
        // that is only left with two because QUEUED and SUBMIT are from another clock.
        const bool isRunAlone =
            row.valid == (bitOf(Start) | bitOf(End)) && row.raw[Queued] > 0 && row.raw[Queued] <= row.raw[Submit];
        epoch = epochFor({host.enqueueStartNs - first, host.doneByNs - last, host.enqueueStartNs},
                         !isMarker && (std::popcount(row.valid) >= 3 || isRunAlone));
        if (epoch && isMarker) {
            row.notBeforeNs = host.enqueueStartNs;
            row.notAfterNs = host.doneByNs;
        } else if (epoch) {
            epoch->fit.add(ClockFit::NotBefore, first, host.enqueueStartNs);
            epoch->fit.add(ClockFit::NotAfter, last, host.doneByNs);
            if (row.valid & bitOf(Queued))
                epoch->fit.add(ClockFit::LikelyNotAfter, first, host.enqueueEndNs);
            if (host.writeReturnedNs != 0)
                epoch->fit.add(ClockFit::MaybeNotAfter, last, host.writeReturnedNs);
            epoch->hasChanged = true;
        }
    }
    if (!epoch)
        row.valid = 0;
    row.clock = epoch ? epoch->id : m_epochs.empty() ? ClockId::None : m_epochs.back().id;
}

void DeviceClock::write(TraceWriter& writer, Warnings& warnings, bool isFinal)
{
    for (Epoch& epoch : m_epochs) {
        const int64_t startNs = wire::nowNs();
        if (!epoch.hasChanged || (!isFinal && startNs < epoch.nextFitNs))
            continue;
        const Bracket& bracket = epoch.bracket;
        const int64_t halfWidthNs = (bracket.highNs - bracket.lowNs) / 2;
        const ClockFit::Result result =
            epoch.fit.isEmpty() ? ClockFit::Result{{{{0, bracket.lowNs + halfWidthNs, 0}}}, std::abs(halfWidthNs)}
                                : epoch.fit.solve();
        writer.add(ClockRow{epoch.id, m_device, result.errorNs});
        writer.removeClockSegments(epoch.id);
        for (const ClockSegment& segment : result.map.segments)
            writer.add(ClockSegmentRow{epoch.id, segment.rawFrom, segment.offsetNs, segment.slope});
        if (result.contradictionNs > 0 && isFinal)
            warnings.add("clock",
                         fmt::format("A driver's timestamps contradict the order of the program's calls by up to "
                                     "{}, so some commands are drawn that far off.",
                                     formatDuration(result.contradictionNs)));
        epoch.hasChanged = result.contradictionNs > 0;
        const int64_t endNs = wire::nowNs();
        epoch.nextFitNs = endNs + (endNs - startNs) * kPausePerFitTime;
    }
}

} // namespace gapline
