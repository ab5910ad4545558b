#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "collector/lab/kernel/code/traits.h"
#include "model/base/statistics.h"

#include <fmt/ranges.h>

namespace gapline {
namespace {

constexpr double kLeastTripsToHoist = 2;
/// Loads within so few bytes hit the first cache of any device.
constexpr uint64_t kCachedBytes = 8192;
/// A load in a loop is a suspect if the launch reads each byte of its buffer this often.
constexpr double kLeastRereads = 8;

/// Whether several of the sampled work-items write one address, as with a flag. From a variable, one of them would
/// store its old value over another's new one.
bool isWrittenBySeveral(const CountedKernel& kernel, const Access& access)
{
    const auto samples = kernel.counts.addresses.find(access.node);
    if (!access.writes || samples == kernel.counts.addresses.end())
        return false;
    std::map<uint64_t, std::pair<size_t, uint32_t>> writers;
    for (size_t subGroup = 0; subGroup < samples->second.size(); ++subGroup) {
        for (const LaneSample& sample : samples->second[subGroup]) {
            const std::pair writer(subGroup, sample.lane);
            if (writers.try_emplace(sample.value, writer).first->second != writer)
                return true;
        }
    }
    return false;
}

/// The tests in the loop that all of these accesses are under, and that are the same in each iteration. Such a test
/// may be all that keeps the element inside its buffer. The outermost comes first.
std::vector<NodeId> fixedTestsAround(const KernelCode& code, NodeId loop, const std::vector<const Access*>& accesses)
{
    const LoopFacts facts = factsOfLoop(code, loop);
    std::vector<NodeId> tests;
    for (const NodeId node : code.nodesIn(loop)) {
        const auto isUnderIt = [&](const Access* access) {
            return code[code[node].children[1]].range.holds(code[access->node].range);
        };
        if (code[node].kind != CodeNode::Kind::If || !std::ranges::all_of(accesses, isUnderIt))
            continue;
        for (std::vector<NodeId> waiting{code[node].children[0]}; !waiting.empty();) {
            const NodeId test = waiting.back();
            waiting.pop_back();
            if (isFixedIn(code, test, facts))
                tests.push_back(test);
            else if (code[test].text == "&&")
                waiting.insert(waiting.end(), code[test].children.rbegin(), code[test].children.rend());
        }
    }
    return tests;
}

/// "if (i < n) ", or nothing without tests.
std::string guardOfTests(const std::vector<NodeId>& tests, const std::function<std::string(NodeId)>& textOf)
{
    std::vector<std::string> texts;
    std::ranges::transform(tests, std::back_inserter(texts), textOf);
    if (texts.empty())
        return {};
    return texts.size() == 1 ? fmt::format("if ({}) ", texts[0])
                             : fmt::format("if (({})) ", fmt::join(texts, ") && ("));
}

std::string loadOfVariable(const std::string& type, const std::string& name, const std::string& element,
                           const std::string& guard)
{
    if (guard.empty())
        return fmt::format("{} {} = {};", type, name, element);
    return fmt::format("{0} {1}; {2}{1} = {3};", type, name, guard, element);
}

/// All accesses of one element in one loop. `kept` is the name for the user's variable.
Suspect keptInVariable(const CountedKernel& kernel, NodeId loop, const std::vector<const Access*>& accesses,
                       const std::string& kept)
{
    const KernelCode& code = kernel.code;
    const Access& heaviest =
        *std::ranges::max(accesses, {}, [&](const Access* access) { return kernel.bytesOf(*access); });
    const bool isWritten = std::ranges::any_of(accesses, &Access::writes);
    const std::string variable = fmt::format("gapline_kept{}", heaviest.node);
    std::vector<Replacement> replacements;
    replacements.reserve(accesses.size());
    for (const Access* access : accesses)
        replacements.push_back({access->target, variable});

    const std::string type = code.typeOf(heaviest.target).name;
    const std::string element = code.textOf(heaviest.target);
    Suspect suspect =
        suspectWith({.removal = Removal::KeepInVariable,
                     .subject = code.writtenTextOf(heaviest.target),
                     .figure = kernel.tripsOf(loop)},
                    heaviest.node, static_cast<double>(kernel.bytesOf(heaviest)) * (isWritten ? 2 : 1), replacements);
    suspect.keeps = Suspect::Keeps::Output;
    const std::vector<NodeId> tests = fixedTestsAround(code, loop, accesses);
    const std::string guard = guardOfTests(tests, std::bind_front(&KernelCode::textOf, &code));
    suspect.apply = [=, replace = suspect.apply](VariantWriter& writer) {
        writer.wrap(loop, " { " + loadOfVariable(type, variable, element, guard),
                    isWritten ? fmt::format(" {}{} = {}; }}", guard, element, variable) : "}");
        replace(writer);
    };

    for (Replacement& each : suspect.replacements)
        each.pattern = kept;
    const int64_t line = kernel.table.lines()[kernel.table.lineOf(loop)].number;
    const std::string& written = suspect.symptom.subject;
    const std::string writtenGuard = guardOfTests(tests, std::bind_front(&KernelCode::writtenTextOf, &code));
    suspect.around = loop;
    suspect.before = {
        fmt::format("{} /* before the loop of line {} */", loadOfVariable(type, kept, written, writtenGuard), line)};
    if (isWritten)
        suspect.after = {fmt::format("{}{} = {}; /* after the loop of line {} */", writtenGuard, written, kept, line)};
    return suspect;
}

/// A compiler keeps such an element in a register by itself, unless the loop writes memory that could be the same.
Suspects findFixedElements(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    std::map<NodeId, LoopFacts> loops;
    for (const NodeId node : code.nodes()) {
        if (code[node].isLoop())
            loops[node] = factsOfLoop(code, node);
    }
    std::map<std::pair<NodeId, std::string>, std::vector<const Access*>> byElement;
    for (const Access& access : kernel.accesses) {
        const CodeType& type = code.typeOf(access.target);
        if (access.space != Space::Global || access.form != Access::Form::Object || type.isVolatile ||
            type.name.empty() || code[access.target].range.isEmpty())
            continue;
        NodeId outermost = kNoNode;
        for (NodeId loop = code.loopAround(access.node); loop != kNoNode && isFixedIn(code, access.target, loops[loop]);
             loop = code.loopAround(loop))
            outermost = loop;
        if (outermost != kNoNode && loops[outermost].writesGlobal)
            byElement[{outermost, code.textOf(access.target)}].push_back(&access);
    }
    Suspects suspects;
    std::set<std::string> names;
    for (const auto& [key, accesses] : byElement) {
        const auto isRepeated = [&, loop = key.first](const Access* access) {
            return ratio(kernel.countOf(access->node), kernel.countOf(loop)) >= kLeastTripsToHoist;
        };
        const auto isShared = [&](const Access* access) { return isWrittenBySeveral(kernel, *access); };
        if (std::ranges::none_of(accesses, isRepeated) || std::ranges::any_of(accesses, isShared))
            continue;
        const std::string wanted = accesses[0]->home() == kNoNode ? "kept" : kernel.nameOf(*accesses[0]) + "_kept";
        std::string name = freshNameIn(code, kernel.launch, wanted);
        for (int number = 2; !names.insert(name).second; ++number)
            name = freshNameIn(code, kernel.launch, wanted + std::to_string(number));
        suspects.push_back(keptInVariable(kernel, key.first, accesses, name));
    }
    return suspects;
}

/// How often the launch reads each byte that it reads of this access's buffer.
double rereadsOf(const CountedKernel& kernel, const Access& load)
{
    int64_t bytes = 0;
    for (const Access& access : kernel.accesses) {
        if (access.reads && access.home() == load.home())
            bytes += kernel.bytesOf(access);
    }
    return ratio(bytes, kernel.counts.footprints.at(kernel.launch.arguments[*kernel.argumentOf(load)].block).readBytes);
}

/// Other values in these would change what else is read, or how well a CPU predicts its branches.
std::set<NodeId> steeringNodesOf(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    std::set<NodeId> steering;
    for (const Access& access : kernel.accesses) {
        if (access.space == Space::Global)
            steering.merge(sourcesOf(code, access.target));
    }
    if (kernel.model.isCpu)
        steering.merge(sourcesOfConditions(code));
    return steering;
}

/// Of buffers that the kernel only reads. A cache in place of the others would also cut what depends on its writes.
Suspects loadsFromCache(const CountedKernel& kernel, Removal removal)
{
    const std::set<NodeId> steering = steeringNodesOf(kernel);
    std::set<NodeId> written;
    for (const Access& access : kernel.accesses) {
        if (access.writes)
            written.insert(access.homes.begin(), access.homes.end());
    }
    Suspects suspects;
    for (const Access& access : kernel.accesses) {
        if (written.contains(access.home()) || steering.contains(access.node) || !canRedirect(kernel, access) ||
            kernel.patternOf(access)->spanBytes <= 2 * kCachedBytes)
            continue;
        const double rereads = rereadsOf(kernel, access);
        if (removal == Removal::CacheRereads &&
            (rereads < kLeastRereads || kernel.code.loopAround(access.node) == kNoNode))
            continue;
        const bool isGather = comesFromMemory(kernel, access.target) && kernel.patternOf(access)->strideBytes == 0;
        suspects.push_back(
            {.symptom = {.removal = removal,
                         .subject = kernel.nameOf(access),
                         .figure = rereads,
                         .idiom = isGather ? Idiom::Gather : Idiom::None},
             .nodes = {access.node},
             .weight = static_cast<double>(kernel.bytesOf(access)) / kernel.patternOf(access)->efficiency,
             .apply = [&kernel, &access](VariantWriter& writer) {
                 redirectWithinBuffer(writer, kernel, access, fmt::format("at % {}", kCachedBytes));
             }});
    }
    return suspects;
}

} // namespace

Suspects findGlobalsInLoops(const CountedKernel& kernel)
{
    Suspects suspects = findFixedElements(kernel);
    std::ranges::move(loadsFromCache(kernel, Removal::CacheRereads), std::back_inserter(suspects));
    return suspects;
}

Suspects findMemoryLoads(const CountedKernel& kernel)
{
    Suspects loads = loadsFromCache(kernel, Removal::CacheAccesses);
    std::ranges::move(findImageReads(kernel), std::back_inserter(loads));
    return loads;
}

} // namespace gapline
