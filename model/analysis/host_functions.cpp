#include "model/analysis/host_functions.h"

#include "model/analysis/policy.h"
#include "model/base/statistics.h"

#include <set>

namespace gapline {
namespace {

std::pair<Index, int64_t> heaviestOf(const std::map<Index, int64_t>& weights)
{
    std::pair<Index, int64_t> heaviest;
    for (const auto& [key, ns] : weights)
        heaviest = key != 0 && ns > heaviest.second ? std::pair(key, ns) : heaviest;
    return heaviest;
}

/// Of Python, whose libraries come with their source. Zero if there is none.
Index innermostLineOf(const Trace& trace, std::span<const HostLevel> levels)
{
    Index site = 0;
    for (const HostLevel& level : levels) {
        if (level.frame != kNoIndex && trace.samples.frames[level.frame].kind == FrameKind::Python)
            site = level.site;
    }
    return site;
}

} // namespace

void HostFunctions::add(const HostMoment& moment)
{
    const Sample& sample = *moment.sample;
    const int64_t ns = sample.weightNs();
    const std::vector<HostLevel> levels = moment.levels(m_trace);
    const size_t owner = ownerOf(levels);
    m_times.add(sample);
    for (size_t i = 0; i <= owner; ++i) {
        const HostLevel& level = levels[i];
        if (level.kind == HostLevel::Library && i != owner)
            continue;
        Sum& sum = m_sums[{level.name, level.module}];
        if (!sum.last)
            sum.function = {level.kind, std::string(level.name)};
        if (std::exchange(sum.last, &sample) != &sample)
            addTo(sum.function.totalNs, ns);
        addTo(sum.allBySite[level.site], ns);
        if (i != owner)
            continue;
        sum.function.self.add(sample);
        addTo(sum.function.deviceIdleNs, moment.deviceIdleNs);
        addTo(sum.ownBySite[level.site], ns);
        if (moment.deviceIdleNs > 0)
            addTo(sum.idleBySite[level.site], moment.deviceIdleNs);
        if (i > 0 && levels[i - 1].kind == HostLevel::Own)
            addTo(sum.byCaller[levels[i - 1].site], ns);
        if (level.kind != HostLevel::Own)
            continue;
        addTo(sum.byCallee[m_trace.samples.paths[sample.path].entry], ns);
        addTo(sum.byLibraryLine[innermostLineOf(m_trace, std::span(levels).subspan(owner + 1))], ns);
    }
}

std::vector<HostFunction> HostFunctions::sorted() const
{
    std::vector<HostFunction> functions;
    for (const auto& [key, sum] : m_sums) {
        HostFunction& function = functions.emplace_back(sum.function);
        function.site = heaviestOf(!sum.idleBySite.empty()  ? sum.idleBySite
                                   : !sum.ownBySite.empty() ? sum.ownBySite
                                                            : sum.allBySite)
                            .first;
        function.caller = heaviestOf(sum.byCaller).first;
        if (const auto [callee, ns] = heaviestOf(sum.byCallee); policy::isMost(ns, function.self.totalNs()))
            function.callee = m_trace.names[callee];
        if (const auto [line, ns] = heaviestOf(sum.byLibraryLine); policy::isSome(ns, function.self.totalNs()))
            function.inCallee = line;
    }
    const auto rank = [](const HostFunction& f) { return std::tuple(f.deviceIdleNs, f.self.totalNs(), f.totalNs); };
    std::stable_sort(functions.begin(), functions.end(),
                     [&](const HostFunction& a, const HostFunction& b) { return rank(a) > rank(b); });
    return functions;
}

std::optional<HostSummary> summariseHost(const Evidence& evidence, const TimeRange& range)
{
    const Trace& trace = evidence.trace;
    if (trace.samples.isEmpty())
        return std::nullopt;
    HostSummary summary;
    for (Index thread = 0; thread < trace.threads.size(); ++thread) {
        for (const Sample& sample :
             drivesDevice(evidence, thread) ? samplesIn(trace, thread, range) : std::span<const Sample>())
            summary.times.add(sample);
    }
    HostFunctions functions(trace);
    forEachMoment(evidence, range, [&](const HostMoment& moment) { functions.add(moment); });
    summary.functions = functions.sorted();
    return summary;
}

std::map<int64_t, LineTime> timeLines(const Evidence& evidence, std::string_view file, const TimeRange& range)
{
    const Samples& samples = evidence.trace.samples;
    std::vector<std::set<int64_t>> linesOfPath;
    for (const SampledPath& path : samples.paths) {
        std::set<int64_t>& lines = linesOfPath.emplace_back();
        for (const Index frame : path.frames) {
            if (samples.frames[frame].file == file)
                lines.insert(samples.frames[frame].line);
        }
    }
    std::map<int64_t, LineTime> times;
    forEachMoment(evidence, range, [&](const HostMoment& moment) {
        if (moment.sample->path == kNoIndex)
            return;
        for (const int64_t line : linesOfPath[moment.sample->path]) {
            addTo(times[line].totalNs, moment.sample->weightNs());
            addTo(times[line].deviceIdleNs, moment.deviceIdleNs);
        }
    });
    return times;
}

std::vector<CallNode> buildCallTree(const Evidence& evidence, const TimeRange& range, const Job& job)
{
    std::vector<CallNode> nodes;
    std::map<std::tuple<Index, std::string_view, std::string_view>, Index> children;
    std::map<std::pair<Index, Index>, int64_t> siteWeights;
    Index root = kNoIndex;
    forEachMoment(evidence, range, [&](const HostMoment& moment) {
        job.throwIfStopped();
        const int64_t ns = moment.sample->weightNs();
        const auto addToNode = [&](Index node) {
            addTo(nodes[node].totalNs, ns);
            addTo(nodes[node].deviceIdleNs, moment.deviceIdleNs);
        };
        if (root == kNoIndex || nodes[root].thread != moment.thread) {
            root = static_cast<Index>(nodes.size());
            nodes.push_back({.thread = moment.thread});
        }
        const auto sample = static_cast<Index>(moment.sample - evidence.trace.samples.byThread[moment.thread].data());
        Index node = root;
        addToNode(node);
        for (const HostLevel& level : moment.levels(evidence.trace)) {
            const auto [child, isNew] =
                children.try_emplace({node, level.name, level.module}, static_cast<Index>(nodes.size()));
            if (isNew)
                nodes.push_back({level, moment.thread, node, sample});
            addToNode(node = child->second);
            int64_t& weight = siteWeights[{node, level.site}];
            addTo(weight, ns);
            if (weight > siteWeights[{node, nodes[node].level.site}])
                std::tie(nodes[node].level, nodes[node].sample) = std::pair(level, sample);
        }
    });
    for (const auto& [key, child] : children)
        nodes[std::get<0>(key)].children.push_back(child);
    return nodes;
}

} // namespace gapline
