#include "collector/lab/kernel/lines/counted_kernel.h"

#include "collector/lab/kernel/code/flow.h"
#include "collector/lab/kernel/lines/operations.h"
#include "model/base/drivers.h"
#include "model/base/statistics.h"

namespace gapline {
namespace {

int64_t& bytesIn(LineWork& work, Space space)
{
    switch (space) {
    case Space::Private:
        return work.privateBytes;
    case Space::Constant:
        return work.constantBytes;
    case Space::Local:
        return work.localBytes;
    default:
        return work.globalBytes;
    }
}

bool isExecuted(const CodeNode& node)
{
    using Kind = CodeNode::Kind;
    return node.kind > Kind::Block && node.kind != Kind::Label && node.kind != Kind::Missing;
}

/// A mean in which each figure counts by its weight.
struct WeightedMean {
    double sum = 0;
    double weight = 0;

    void add(double figure, int64_t itsWeight)
    {
        sum += figure * static_cast<double>(itsWeight);
        weight += static_cast<double>(itsWeight);
    }
    std::optional<double> value() const { return weight > 0 ? std::optional(sum / weight) : std::nullopt; }
};

} // namespace

LaunchShape shapeOf(const CapturedLaunch& launch, const ReplayedKernel& kernel, const WorkSize& group)
{
    return {.items = static_cast<int64_t>(itemsOf(launch.global)),
            .groupItems = group.empty() ? 0 : static_cast<int64_t>(itemsOf(group)),
            .preferredMultiple = static_cast<int64_t>(kernel.preferredMultiple),
            .computeUnits = static_cast<int64_t>(kernel.computeUnits),
            .countsExecutionUnits = driverNamed(kernel.platform, kernel.isGpu).unitsOfGroup > 1};
}

CountedKernel::CountedKernel(const KernelCode& itsCode, const CapturedLaunch& itsLaunch, const ReplayedKernel& built,
                             WorkSize itsGroup)
    : code(itsCode), launch(itsLaunch), group(std::move(itsGroup)), shape(shapeOf(launch, built, group)),
      model(LaneModel::of(built)), regions(code), table(code, launch.origins), accesses(accessesOf(code))
{
}

void CountedKernel::setCounts(KernelCounts found)
{
    counts = std::move(found);
    for (const Access& access : accesses) {
        const auto samples = counts.addresses.find(access.node);
        if (samples == counts.addresses.end())
            continue;
        if (const auto pattern =
                gapline::patternOf(samples->second, access.bytes, model.lineBytes, neighboursOf(access)))
            patterns[access.node] = *pattern;
    }
}

Neighbours CountedKernel::neighboursOf(const Access& access) const
{
    // A barrier makes a CPU go through all work-items in each iteration.
    const NodeId loop = code.loopAround(access.node);
    if (!model.isCpu || (loop != kNoNode && code.reaches(loop, "barrier")))
        return Neighbours::SameTurn;
    constexpr int64_t kLongLoopTrips = 64;
    // A loop that steps by the size of the launch puts all of its lines into one set of the cache, which has few ways.
    constexpr int64_t kWaysOfCache = 8;
    const int64_t mostTrips = loop != kNoNode && stridesByLaunch(code, loop) ? kWaysOfCache : kLongLoopTrips;
    const bool isLong = loop != kNoNode ? tripsOf(loop) > static_cast<double>(mostTrips)
                                        : countOf(access.node) > mostTrips * shape.items;
    return isLong && counts.samplesOfLane * access.bytes >= model.lineBytes ? Neighbours::SameLane
                                                                            : Neighbours::AnyLane;
}

double CountedKernel::tripsOf(NodeId loop) const
{
    const std::vector<NodeId>& parts = code[loop].children;
    return ratio(countOf(code[loop].kind == CodeNode::Kind::Do ? parts.front() : parts.back()), countOf(loop));
}

std::optional<size_t> CountedKernel::argumentOf(const Access& access) const
{
    const std::optional<size_t> argument = code.argumentNumberOf(access.home());
    return argument && launch.arguments[*argument].hasBlock() ? argument : std::nullopt;
}

std::string CountedKernel::nameOf(const Access& access) const
{
    return access.home() != kNoNode ? code[access.home()].text : code.writtenTextOf(access.target);
}

int64_t CountedKernel::bytesOf(const Access& access) const
{
    auto bytes = static_cast<int64_t>(access.movedBytes());
    if (const std::optional<size_t> argument = argumentOf(access); argument && access.form == Access::Form::Image)
        bytes = static_cast<int64_t>(launch.arguments[*argument].image.elementBytes);
    return bytes *
           (access.form == Access::Form::GroupCopy ? counts.copiedCounts.at(access.node) : countOf(access.node));
}

const AccessPattern* CountedKernel::patternOf(const Access& access) const
{
    const auto found = patterns.find(access.node);
    return found != patterns.end() ? &found->second : nullptr;
}

std::map<NodeId, LineWork> CountedKernel::workOfNodes() const
{
    std::map<NodeId, LineWork> work;
    for (const NodeId node : code.nodes())
        work[node].add(operationsOf(code, node), countOf(node));
    for (const Access& access : accesses) {
        bytesIn(work[access.node], access.space) += bytesOf(access);
        if (access.form == Access::Form::Atomic)
            work[access.node].atomics += countOf(access.node);
    }
    return work;
}

std::map<size_t, int64_t> CountedKernel::mostRunsOfLines(bool onlyOfStatements) const
{
    std::map<std::pair<size_t, const CodeToken*>, int64_t> ofTokens;
    for (const NodeId node : code.nodes()) {
        if (!isExecuted(code[node]) || (onlyOfStatements && !code[node].isStatement()))
            continue;
        int64_t& count = ofTokens[{table.lineOf(node), &code.tokenOf(node)}];
        count = std::max(count, countOf(node));
    }
    std::map<std::pair<size_t, uint32_t>, int64_t> ofAllUses;
    std::map<size_t, int64_t> ofLines;
    for (const auto& [key, count] : ofTokens) {
        const auto& [at, token] = key;
        int64_t& total = ofAllUses[{at, token->inFile.begin}];
        total += count;
        ofLines[at] = std::max(ofLines[at], token->isOfLongMacro ? total : count);
    }
    return ofLines;
}

std::vector<KernelLine> CountedKernel::countedLines() const
{
    std::vector<KernelLine> lines = table.lines();
    std::vector<WeightedMean> active(lines.size());
    for (const auto& [node, work] : workOfNodes()) {
        const size_t at = table.lineOf(node);
        if (!isExecuted(code[node]))
            continue;
        lines[at].hasCode = true;
        lines[at].work.add(work);
        if (!model.isCpu)
            active[at].add(counts.activeShares[regions.of(node)], countOf(node));
    }
    for (size_t at = 0; at < lines.size(); ++at)
        lines[at].activeShare = active[at].value();
    // Expressions count only on a line where no statement starts.
    for (const bool onlyOfStatements : {false, true}) {
        for (const auto& [at, runs] : mostRunsOfLines(onlyOfStatements))
            lines[at].executions = runs;
    }
    addPatterns(lines);
    return lines;
}

void CountedKernel::addPatterns(std::vector<KernelLine>& lines) const
{
    std::map<size_t, WeightedMean> movedForEachUsed;
    std::map<size_t, WeightedMean> bankWays;
    for (const Access& access : accesses) {
        const AccessPattern* pattern = patternOf(access);
        if (pattern && access.space == Space::Global)
            movedForEachUsed[table.lineOf(access.node)].add(1 / pattern->efficiency, bytesOf(access));
        if (pattern && access.space == Space::Local && !model.isCpu)
            bankWays[table.lineOf(access.node)].add(pattern->bankWays, bytesOf(access));
    }
    for (const auto& [at, mean] : movedForEachUsed)
        lines[at].efficiency = 1 / mean.value().value_or(1);
    for (const auto& [at, mean] : bankWays)
        lines[at].bankWays = mean.value();
}

/// Images, constant buffers and a group's copies leave no marks. They count as far as they are accessed, up to their
/// size.
std::map<size_t, Footprint> CountedKernel::footprints() const
{
    std::map<size_t, Footprint> found = counts.footprints;
    for (const Access& access : accesses) {
        const std::optional<size_t> argument = argumentOf(access);
        if (!argument || (access.space == Space::Global && counts.addresses.contains(access.node)))
            continue;
        const size_t block = launch.arguments[*argument].block;
        int64_t& bytes = access.writes ? found[block].writtenBytes : found[block].readBytes;
        bytes = std::min(bytes + bytesOf(access), static_cast<int64_t>(launch.blocks[block].bytes));
    }
    return found;
}

} // namespace gapline
