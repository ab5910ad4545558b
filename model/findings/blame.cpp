#include "model/findings/blame.h"

#include "model/analysis/policy.h"
#include "model/base/strings.h"

#include <set>

namespace gapline {
namespace {

constexpr size_t kMostShownFunctions = 3;

bool containsOneOf(std::string_view text, std::initializer_list<std::string_view> parts)
{
    return std::any_of(parts.begin(), parts.end(), [&](std::string_view part) { return contains(text, part); });
}

/// By the libraries and the exported functions in the stack, which is all that a driver shows.
const char* workInsideCall(const Trace& trace, const HostMoment& moment)
{
    const std::vector<HostLevel> levels = moment.levels(trace);
    const std::span inside = std::span(levels).subspan(ownerOf(levels) + 1);
    const auto any = [&](auto matches) { return std::any_of(inside.begin(), inside.end(), matches); };
    if (any([](const HostLevel& level) {
            return containsOneOf(level.module, {"LLVM", "clang", "nvvm", "ptxjit", "gpucomp", "-compiler", "comgr",
                                                "libigc", "libigdfcl"});
        }))
        return "compiling";
    if (moment.sample->isAsleep())
        return "waiting";
    if (any([](const HostLevel& level) {
            return level.name == "free" ||
                   containsOneOf(level.name, {"alloc", "memalign", "mmap", "munmap", "madvise", "operator new"});
        }))
        return "allocating or freeing memory";
    if (any([](const HostLevel& level) { return containsOneOf(level.name, {"memcpy", "memmove", "memset"}); }))
        return "copying memory";
    if (any([](const HostLevel& level) { return level.module.starts_with("ld-linux"); }))
        return "loading libraries";
    return moment.sample->isInKernel ? "in the operating system" : nullptr;
}

} // namespace

Blame::Blame(const Evidence& evidence, States states, std::span<const HostStretch> stretches)
    : m_evidence(evidence), m_states(states), m_functions(evidence.trace)
{
    for (const HostStretch& stretch : stretches)
        add(stretch.thread, stretch.range);
}

void Blame::add(Index thread, const TimeRange& range)
{
    for (const Sample& sample : samplesIn(m_evidence.trace, thread, range)) {
        if (m_states == Both || sample.isAsleep() == (m_states == Asleep))
            m_functions.add(HostMoment(m_evidence, thread, sample));
    }
}

std::vector<HostFunction> Blame::largeFunctions() const
{
    if (times().sampleCount < policy::kManyRepeats)
        return {};
    std::vector<HostFunction> functions = m_functions.sorted();
    std::erase_if(functions, [&](const HostFunction& function) {
        return function.kind > HostLevel::Library || policy::isLittle(function.self.totalNs(), times().totalNs());
    });
    std::ranges::stable_sort(functions, std::greater(), [](const HostFunction& f) { return f.self.totalNs(); });
    functions.resize(std::min(functions.size(), kMostShownFunctions));
    return functions;
}

bool Blame::explain(FindingWriter& out, std::string_view lead, int64_t totalNs) const
{
    std::vector<std::string> shares;
    for (const HostFunction& function : largeFunctions()) {
        const bool isLargest = shares.empty();
        const int64_t ns = scaled(totalNs, ratio(function.self.totalNs(), times().totalNs()));
        shares.push_back(fmt::format("{} in {}", formatDuration(ns), describeFunction(out.trace, function)));
        if (function.kind != HostLevel::Own)
            continue;
        // The line to change is where the time goes, and not the call beside it.
        if (isLargest && policy::isSome(ns, out.claim.costNs))
            out.finding.site = function.site;
        out.finding.sites.push_back(function.site);
        // A sleep is often in a helper, and what has to go is the call of that.
        if (m_states == Asleep)
            out.finding.sites.push_back(function.caller);
    }
    if (!shares.empty())
        out.explain("{} {}.", lead, fmt::join(shares, "; "));
    return !shares.empty();
}

std::optional<HostFunction> Blame::mainFunction() const
{
    const std::vector<HostFunction> functions = largeFunctions();
    if (functions.empty() || !policy::isMost(functions[0].self.totalNs(), times().totalNs()))
        return std::nullopt;
    return functions[0];
}

std::string describeFunction(const Trace& trace, const HostFunction& function)
{
    const std::string& place = trace.sites[function.site].shortPlace;
    const std::string name = function.name == "<module>" ? "top-level code" : function.name;
    std::string own = place.empty() || place == name ? name : fmt::format("{} at {}", name, place);
    // libc exports its functions under a second name too, such as __nanosleep.
    const std::string_view callee =
        function.callee.starts_with("__") ? after(function.callee, "__") : std::string_view(function.callee);
    if (callee.empty())
        return own;
    const std::string& inside = trace.sites[function.inCallee].shortPlace;
    return fmt::format("{}{}, from {}", callee, inside.empty() ? "" : fmt::format(" (above all at {})", inside), own);
}

void explainInsideCalls(FindingWriter& out)
{
    const Trace& trace = out.trace;
    if (trace.samples.isEmpty())
        return;
    HostTimes all;
    std::set<std::string_view> functions;
    std::map<std::string_view, int64_t> byWork;
    for (const auto& [item, costNs] : out.claim.occurrences) {
        if (item.kind != Item::Call || trace.calls[item.index].blocks)
            continue;
        const Call& call = trace.calls[item.index];
        const TimeRange inCall{call.startNs, call.endNs};
        for (const Sample& sample : samplesIn(trace, call.thread, inCall)) {
            all.add(sample);
            functions.insert(trace.nameOf(call));
            if (const char* work = workInsideCall(trace, HostMoment(out.context.evidence, call.thread, sample)))
                addTo(byWork[work], sample.weightNs());
        }
    }
    std::vector<std::pair<std::string_view, int64_t>> sorted(byWork.begin(), byWork.end());
    std::ranges::stable_sort(sorted, std::greater(), [](const auto& work) { return work.second; });
    std::vector<std::string> shares;
    for (const auto& [work, ns] : sorted) {
        if (!policy::isLittle(ns, all.totalNs()))
            shares.push_back(fmt::format("{} {}", formatShare(ns, all.totalNs()), work));
    }
    // Calls that are a small part of the cost say nothing about it.
    const bool speakForCost =
        all.sampleCount >= policy::kManyRepeats && policy::isSome(all.totalNs(), out.claim.costNs);
    if (speakForCost && !shares.empty())
        out.explain("Inside {}, the driver spends {}.", functions.size() == 1 ? *functions.begin() : "these calls",
                    fmt::join(shares, ", "));
}

} // namespace gapline
