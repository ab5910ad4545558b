#include "model/timeline/path_lanes.h"

namespace gapline {

PathLanes::PathLanes(const Timeline& timeline, const TimeRange& range, const Job& job)
{
    const Trace& trace = timeline.trace();
    using Node = ReplayGraph::Node;
    using Edge = ReplayGraph::Edge;
    // The moments come last first, so a stretch of a thread grows backwards.
    const auto visit = [&](const Node& node, Edge::Kind leaving) {
        if (node.kind == Node::Run) {
            const std::vector<Place> places = timeline.placesOf({Item::Command, node.item});
            if (!places.empty())
                steps.push_back(places.back());
            return;
        }
        const std::optional<size_t> lane = timeline.laneOf(LaneKind::Calls, trace.calls[node.item].thread);
        const bool staysOnThread = leaving == Edge::Host || leaving == Edge::Inside;
        if (lane && staysOnThread && !steps.empty() && steps.back().lane == *lane)
            steps.back().startNs = std::min(node.recordedNs, steps.back().startNs);
        else if (lane)
            steps.push_back({*lane, 0, node.recordedNs, node.recordedNs});
    };
    if (!timeline.profile().work.isEmpty())
        forEachMomentOnPath(Replay(timeline.profile(), job), range, visit);
    std::reverse(steps.begin(), steps.end());
    for (Index i = 0; i < steps.size(); ++i) {
        SliceRow& row = rows[steps[i].lane];
        row.append(std::max(steps[i].startNs, row.lastEndNs()), std::max(steps[i].endNs, row.lastEndNs()), i);
    }
}

} // namespace gapline
