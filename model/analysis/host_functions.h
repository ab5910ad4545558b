#pragma once

// Where sampled time went: by function, by line, and as a tree of calls.

#include "model/analysis/host_moments.h"

#include <map>

namespace gapline {

/// A function of the user's, an OpenCL function, or a state in which a thread had no known stack.
struct HostFunction {
    HostLevel::Kind kind = HostLevel::Own;
    std::string name;
    Index site = 0;     ///< The line with most of its own time.
    Index caller = 0;   ///< The line of the user's that calls it for most of that time.
    std::string callee; ///< The library function that has most of its own time, if one has half of it.
    Index inCallee = 0; ///< The line inside libraries with most of its own time, if one has a good part of it.
    HostTimes self;     ///< With what it spends in libraries other than OpenCL.
    int64_t totalNs = 0;
    int64_t deviceIdleNs = 0; ///< Of its own time.
};

/// Sums moments by function.
class HostFunctions {
public:
    explicit HostFunctions(const Trace& trace) : m_trace(trace) {}

    void add(const HostMoment& moment);
    const HostTimes& times() const { return m_times; }
    /// Those that kept a device idle for longest come first, and then those with most time of their own.
    std::vector<HostFunction> sorted() const;

private:
    struct Sum {
        HostFunction function;
        std::map<Index, int64_t> idleBySite;
        std::map<Index, int64_t> ownBySite;
        std::map<Index, int64_t> allBySite;
        std::map<Index, int64_t> byCaller;
        std::map<Index, int64_t> byCallee;
        std::map<Index, int64_t> byLibraryLine;
        const Sample* last = nullptr; ///< So that recursion counts once.
    };

    const Trace& m_trace;
    HostTimes m_times;
    std::map<std::pair<std::string_view, std::string_view>, Sum> m_sums;
};

struct HostSummary {
    HostTimes times; ///< Of the threads that drive a device.
    std::vector<HostFunction> functions;
};

/// Nothing for a trace without samples.
std::optional<HostSummary> summariseHost(const Evidence& evidence, const TimeRange& range = {});

/// Time with a line anywhere in the stack.
struct LineTime {
    int64_t totalNs = 0;
    int64_t deviceIdleNs = 0;
};

/// For the lines of one source file.
std::map<int64_t, LineTime> timeLines(const Evidence& evidence, std::string_view file, const TimeRange& range = {});

struct CallNode {
    HostLevel level; ///< Its site is that of most of its time. A thread's node has no name.
    Index thread = kNoIndex;
    Index parent = kNoIndex;
    Index sample = 0;            ///< One of the thread's, which passes through that site.
    std::vector<Index> children; ///< By name.
    int64_t totalNs = 0;
    int64_t deviceIdleNs = 0;
};

/// Each thread with samples has a root. A parent comes before its children.
std::vector<CallNode> buildCallTree(const Evidence& evidence, const TimeRange& range = {}, const Job& job = {});

} // namespace gapline
