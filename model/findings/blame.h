#pragma once

// What samples add to a finding.

#include "model/analysis/host_functions.h"
#include "model/findings/finding_writer.h"

namespace gapline {

/// The functions that stretches of host code were spent in.
class Blame {
public:
    enum States : uint8_t { Awake, Asleep, Both };

    Blame(const Evidence& evidence, States states, std::span<const HostStretch> stretches = {});

    void add(Index thread, const TimeRange& range);
    const HostTimes& times() const { return m_functions.times(); }

    /// Names the main functions with their lines and their shares of `totalNs`, and adds those lines to the sites. With
    /// too few samples it does nothing, and returns false.
    bool explain(FindingWriter& out, std::string_view lead, int64_t totalNs) const;
    /// The function with most of the time, if one has that.
    std::optional<HostFunction> mainFunction() const;

private:
    std::vector<HostFunction> largeFunctions() const;

    const Evidence& m_evidence;
    States m_states;
    HostFunctions m_functions;
};

/// "prepare at solver.c:12".
std::string describeFunction(const Trace& trace, const HostFunction& function);

/// Says what the driver did inside a finding's calls, if samples tell.
void explainInsideCalls(FindingWriter& out);

} // namespace gapline
