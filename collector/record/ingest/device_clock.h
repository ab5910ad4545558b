#pragma once

#include "collector/record/ingest/warnings.h"
#include "model/clock/clock_fit.h"

namespace gapline {

/// What the host saw of a command.
struct HostView {
    int64_t enqueueStartNs = 0;
    int64_t enqueueEndNs = 0;
    int64_t doneByNs = 0;
    int64_t writeReturnedNs = 0;
};

/// Places one process's commands on one device in host time. A clock that jumps goes on as a new one.
class DeviceClock {
public:
    DeviceClock(DeviceId device, IdCounter<ClockId>& ids) : m_device(device), m_ids(ids) {}

    /// Sets the row's clock, and clears in `valid` what cannot be placed. Markers and barriers have no say in the fit.
    void place(CommandRow& row, const HostView& host, bool isMarker);

    /// Writes the fits that have changed. Unless `isFinal`, a costly fit is put off.
    void write(TraceWriter& writer, Warnings& warnings, bool isFinal);

private:
    /// The offsets that the latest commands allow.
    struct Bracket {
        int64_t lowNs = 0;
        int64_t highNs = 0;
        int64_t atNs = 0;
    };

    struct Epoch {
        ClockId id{};
        Bracket bracket;
        ClockFit fit;
        bool hasChanged = true;
        int64_t nextFitNs = 0;
    };

    Epoch* epochFor(const Bracket& bracket, bool mayStartOne);

    DeviceId m_device;
    IdCounter<ClockId>& m_ids;
    std::vector<Epoch> m_epochs;
};

} // namespace gapline
