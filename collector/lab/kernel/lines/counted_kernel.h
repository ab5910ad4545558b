#pragma once

#include "collector/lab/kernel/lines/access_pattern.h"
#include "collector/lab/kernel/lines/line_table.h"

namespace gapline {

/// A kernel's code with what its counting variant has shown.
struct CountedKernel {
    CountedKernel(const KernelCode& itsCode, const CapturedLaunch& itsLaunch, const ReplayedKernel& built,
                  WorkSize itsGroup);

    void setCounts(KernelCounts found);

    int64_t countOf(NodeId node) const { return counts.ofRegions[regions.of(node)]; }
    /// How often its body runs, on average, each time that the loop is entered.
    double tripsOf(NodeId loop) const;
    /// Over all of its executions.
    int64_t bytesOf(const Access& access) const;
    const AccessPattern* patternOf(const Access& access) const;
    /// The one argument whose memory it is in, if that is known.
    std::optional<size_t> argumentOf(const Access& access) const;
    /// Of the array that it is in.
    std::string nameOf(const Access& access) const;
    /// The work of each node itself, over all of its executions.
    std::map<NodeId, LineWork> workOfNodes() const;
    /// With all that was counted.
    std::vector<KernelLine> countedLines() const;
    /// Of each block.
    std::map<size_t, Footprint> footprints() const;

    const KernelCode& code;
    const CapturedLaunch& launch;
    WorkSize group;
    LaunchShape shape;
    LaneModel model;
    CodeRegions regions;
    LineTable table;
    std::vector<Access> accesses;
    KernelCounts counts;
    std::map<NodeId, AccessPattern> patterns;

private:
    Neighbours neighboursOf(const Access& access) const;
    /// Of the node that runs most often on each, over all uses of a macro of several lines.
    std::map<size_t, int64_t> mostRunsOfLines(bool onlyOfStatements) const;
    void addPatterns(std::vector<KernelLine>& lines) const;
};

/// Of a launch in work-groups of this size.
LaunchShape shapeOf(const CapturedLaunch& launch, const ReplayedKernel& kernel, const WorkSize& group);

} // namespace gapline
