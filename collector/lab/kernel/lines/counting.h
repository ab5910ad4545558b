#pragma once

#include "collector/lab/kernel/code/variant_writer.h"
#include "collector/lab/kernel/lines/code_regions.h"

namespace gapline {

/// How a kind of device runs work-items side by side, and moves their data.
struct LaneModel {
    bool isCpu = false;
    uint64_t width = 0;     ///< The lanes of a sub-group. On a CPU, a run of work-items that follow each other.
    uint64_t lineBytes = 0; ///< The least that it moves from global memory.

    static LaneModel of(const ReplayedKernel& kernel);
};

/// One value that one lane had.
struct LaneSample {
    uint32_t lane = 0;
    uint32_t turn = 0; ///< Lanes with the same one were at the same point, in the same iteration of every loop.
    uint64_t value = 0;
};

/// For each sampled sub-group, lane after lane, each lane's first values in their order.
using LaneSamples = std::vector<std::vector<LaneSample>>;

/// The bytes of a buffer that a launch touches, in whole lines.
struct Footprint {
    int64_t readBytes = 0;
    int64_t writtenBytes = 0;
};

struct KernelCounts {
    std::vector<int64_t> ofRegions;
    std::vector<double> activeShares;        ///< By region: of the lanes of sub-groups that get there.
    std::map<NodeId, int64_t> copiedCounts;  ///< The elements of each copy by a whole group.
    std::map<NodeId, LaneSamples> addresses; ///< By the node of the access.
    std::map<NodeId, LaneSamples> values;    ///< A float's is its bits.
    std::map<size_t, Footprint> footprints;  ///< By block. Only of those that the kernel has as global pointers.
    uint64_t samplesOfLane = 0;              ///< The most that are kept.
};

/// Makes a kernel count what it does, and reads the counts back. Each work-item counts in private memory, and adds that
/// to the totals as it ends.
class Counting {
public:
    struct Options {
        bool takesSamples = false;   ///< And finds the footprints.
        std::vector<NodeId> watched; ///< Scalar expressions whose values are sampled.
        uint64_t groupsForOne = 1;   ///< Of so many work-groups one runs, and the counts are scaled up.
    };

    Counting(const KernelCode& code, const CodeRegions& regions, const std::vector<Access>& accesses,
             const CapturedLaunch& launch, LaneModel model, Options options);

    /// Call it before any other edit of the writer, and `finish` after the last.
    void instrument(VariantWriter& writer) const;
    KernelVariant finish(VariantWriter& writer) const;
    KernelCounts read(const ReplayResult& result) const;

private:
    /// A place in the code with samples of its own. The first are the regions, whose values are their steps.
    struct Probe {
        NodeId node = kNoNode;
        const Access* access = nullptr;
    };
    struct MarkedBlock {
        uint64_t lineCount = 0;
        uint64_t offset =
            0; ///< In the extra buffer: a byte for each line that is read, then one for each that is written.
    };

    void planSamples();
    void declareRuntime(VariantWriter& writer) const;
    void countRegions(VariantWriter& writer) const;
    void countCopies(VariantWriter& writer) const;
    void sampleAccess(VariantWriter& writer, const Access& access, size_t probe) const;
    void sampleValue(VariantWriter& writer, NodeId node, size_t probe) const;
    std::vector<size_t> argumentsReachedBy(const Access& access) const;
    LaneSamples samplesOf(std::string_view words, size_t probe, size_t region) const;
    double activeShareOf(std::string_view words, size_t region) const;

    uint64_t counterCount() const { return m_regions.all().size() + m_copies.size(); }
    uint64_t wordsOfShard() const;
    /// A sampled lane's row has its counters, and then the samples of each probe.
    uint64_t wordsOfRow() const { return counterCount() + m_probes.size() * m_samplesOfLane; }
    uint64_t rowAt(uint64_t subGroup, uint64_t lane) const;
    uint64_t returnedBytes() const { return rowAt(m_subGroupCount, 0) * sizeof(uint64_t); }

    const KernelCode& m_code;
    const CodeRegions& m_regions;
    const CapturedLaunch& m_launch;
    LaneModel m_model;
    Options m_options;
    std::vector<NodeId> m_copies;
    std::vector<Probe> m_probes;
    std::map<size_t, MarkedBlock> m_marked;
    uint64_t m_subGroupCount = 0;
    uint64_t m_samplesOfLane = 0;
};

} // namespace gapline
