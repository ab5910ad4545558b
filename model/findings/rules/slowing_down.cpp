// A call, a launch or a kernel whose time grows steadily through the run, though its size stays the same.

#include "model/analysis/object_sites.h"
#include "model/findings/rule.h"

namespace gapline::rules::slowing_down {
namespace {

const Remedy kFixLeakFirst{ChangeKind::LocalEdit, "Fix the leak, and record again.", Safety::safe("")};
const Remedy kFindDrift{
    ChangeKind::LocalEdit,
    "Unless its data grows on purpose, look for values that drift into slow cases, and for a device that throttles.",
    Safety::safe("")};
const Remedy kFindPileUp{ChangeKind::LocalEdit,
                         "Look for something that piles up: objects, events, or commands that nothing waits for.",
                         Safety::safe("")};

/// A series is cut into fifths, each of which has to be slower than the one before.
constexpr size_t kSteps = policy::kLeastRepeats;

enum class Aspect : uint8_t { Call, Enqueue, Start, Run };

struct Trend {
    Aspect aspect = Aspect::Call;
    int64_t firstNs = 0; ///< The median of the first fifth, and of the last.
    int64_t lastNs = 0;
    int64_t itemCount = 0;
    Index leakingCall = kNoIndex;

    bool isOfCalls() const { return aspect == Aspect::Call || aspect == Aspect::Enqueue; }
};

void describe(const Trend& trend, FindingWriter& out)
{
    constexpr std::array kVerbs{"", "Enqueueing ", "Starting ", "Running "};
    const Index item = out.worst();
    std::string name;
    if (trend.aspect == Aspect::Call)
        name = out.trace.nameOf(out.trace.calls[item]);
    else
        name = out.describeCommand(trend.isOfCalls() ? out.trace.calls[item].command() : item);
    out.setTitle("{}{} gets slower as the run goes on", kVerbs[static_cast<size_t>(trend.aspect)], name);
    out.explain("It takes {} in the first fifth of its {} and {} in the last, and rises all the way.",
                formatDuration(trend.firstNs), formatCount(trend.itemCount, trend.isOfCalls() ? "call" : "command"),
                formatDuration(trend.lastNs));
    out.explain("The growth costs {} in all.", out.total());
    if (trend.leakingCall != kNoIndex)
        out.explain("A leak grows over the same run, and may be the cause: what {} makes is never released.",
                    out.describeCall(trend.leakingCall));
}

class TrendFinder {
public:
    explicit TrendFinder(const RuleContext& context) : m_context(context), m_trace(context.trace) {}

    /// Returns whether they grow.
    bool check(const std::vector<Index>& items, Aspect aspect)
    {
        if (items.size() < kSteps * policy::kManyRepeats)
            return false;
        Trend trend{.aspect = aspect, .itemCount = std::ssize(items)};
        const size_t size = items.size() / kSteps;
        for (size_t step = 0; step < kSteps; ++step) {
            const int64_t ns = sampledMedianOf(std::span(items).subspan(step * size, size), aspect);
            if (step == 0)
                trend.firstNs = ns;
            else if (ratio(ns - trend.lastNs, ns) < policy::kMinorShare)
                return false;
            trend.lastNs = ns;
        }
        if (ratio(trend.lastNs, trend.firstNs) < policy::kClearFactor)
            return false;
        claimGrowth(items, trend);
        return true;
    }

    Claims claims;

private:
    int64_t measure(Index item, Aspect aspect) const
    {
        if (aspect == Aspect::Start)
            return m_context.ownDelayOf(item);
        return aspect == Aspect::Run ? m_trace.commands[item].runNs() : m_trace.calls[item].durationNs();
    }

    int64_t sampledMedianOf(std::span<const Index> items, Aspect aspect) const
    {
        std::vector<int64_t> samplesNs;
        for (size_t i = 0; i < items.size(); i += items.size() / policy::kLongestSearch + 1)
            samplesNs.push_back(measure(items[i], aspect));
        return median(std::move(samplesNs));
    }

    Index findLeakingCall() const
    {
        for (const ObjectSite& site :
             m_trace.hasObjects ? sumObjectSites(m_trace, m_context.scope) : std::vector<ObjectSite>()) {
            if (growthOf(m_trace, m_context.evidence.dependencies, site) != Growth::None)
                return site.firstCall;
        }
        return kNoIndex;
    }

    void claimGrowth(const std::vector<Index>& items, Trend trend)
    {
        constexpr std::array kEdits{Edit::Shorten, Edit::Shorten, Edit::Hasten, Edit::SpeedUp};
        Pattern growth;
        for (const Index item : items) {
            // The odd outlier is no part of the trend.
            const int64_t excessNs =
                std::min(measure(item, trend.aspect), policy::kClearFactor * trend.lastNs) - trend.firstNs;
            if (excessNs <= 0)
                continue;
            growth.add({trend.isOfCalls() ? Item::Call : Item::Command, item}, excessNs);
            growth.edits.add(kEdits[static_cast<size_t>(trend.aspect)], item, excessNs);
        }
        if (!m_leakingCall)
            m_leakingCall = findLeakingCall();
        trend.leakingCall = *m_leakingCall;
        const Remedy& withoutLeak = trend.aspect == Aspect::Run ? kFindDrift : kFindPileUp;
        const Index site =
            trend.isOfCalls() ? m_trace.calls[items.back()].site : m_trace.siteOf(m_trace.commands[items.back()]);
        claims
            .add(std::move(growth), site, trend.leakingCall != kNoIndex ? kFixLeakFirst : withoutLeak,
                 std::bind_front(describe, trend))
            .subject.reset();
    }

    const RuleContext& m_context;
    const Trace& m_trace;
    std::optional<Index> m_leakingCall;
};

/// Those that should all take as long: of one function, on objects of one size. Enqueues, waits and builds are left
/// out, since their time depends on more than that.
std::vector<std::map<int64_t, std::vector<Index>>> groupCalls(const RuleContext& context)
{
    const Trace& trace = context.trace;
    std::vector<std::map<int64_t, std::vector<Index>>> byFunction(trace.functions.size());
    for (const Object& object : trace.objects) {
        const bool isCreated =
            object.createdBy != kNoIndex && trace.roleOf(trace.calls[object.createdBy]) == CallRole::Create;
        if (!isCreated || !context.coversCall(object.createdBy))
            continue;
        std::vector<Index>& calls = byFunction[trace.calls[object.createdBy].function][object.bytes];
        if (calls.empty() || calls.back() != object.createdBy)
            calls.push_back(object.createdBy);
    }
    for (Index i = 0; i < trace.calls.size(); ++i) {
        const Call& call = trace.calls[i];
        const CallRole role = trace.roleOf(call);
        const bool isListed = role == CallRole::Create && trace.hasObjects;
        if (isListed || call.blocks || role == CallRole::Enqueue || role == CallRole::Build || !context.coversCall(i))
            continue;
        const bool isSized = role == CallRole::Release && call.object() != kNoIndex;
        byFunction[call.function][isSized ? trace.objects[call.object()].bytes : 0].push_back(i);
    }
    return byFunction;
}

void checkCommands(const Trace& trace, const std::vector<Index>& commands, TrendFinder& finder)
{
    std::vector<Index> enqueues;
    std::vector<Index> measured; // An estimated command starts after the usual delay, which cannot show a trend.
    for (const Index i : commands) {
        const Command& command = trace.commands[i];
        if (command.call != kNoIndex && !trace.calls[command.call].blocks)
            enqueues.push_back(command.call);
        if (!command.isEstimated)
            measured.push_back(i);
    }
    if (!finder.check(enqueues, Aspect::Enqueue))
        finder.check(measured, Aspect::Start);
    // Without its size, a command that takes longer may simply have more to do.
    if (const Command& first = trace.commands[commands[0]]; first.geometry != kNoIndex || first.bytes >= 0)
        finder.check(commands, Aspect::Run);
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    TrendFinder finder(context);
    for (const auto& bySize : groupCalls(context)) {
        for (const auto& [bytes, calls] : bySize)
            finder.check(calls, Aspect::Call);
    }
    std::map<std::tuple<Index, Index, Index, int64_t>, std::vector<Index>> alike;
    for (Index i = 0; i < trace.commands.size(); ++i) {
        const Command& command = trace.commands[i];
        if (command.isTimedWork() && context.coversCommand(i))
            alike[{command.queue, command.name, command.geometry, command.bytes}].push_back(i);
    }
    for (const auto& [key, commands] : alike)
        checkCommands(trace, commands, finder);
    return std::move(finder.claims);
}

} // namespace gapline::rules::slowing_down
