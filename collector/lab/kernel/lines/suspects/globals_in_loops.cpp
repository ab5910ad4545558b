#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "model/base/statistics.h"

namespace gapline {
namespace {

constexpr double kLeastTripsToHoist = 2;
/// Loads within so few bytes hit the first cache of any device.
constexpr uint64_t kCachedBytes = 8192;
constexpr double kLeastRereads = 8;

/// What is known of a loop that a value might be kept across.
struct LoopFacts {
    std::set<NodeId> changed; ///< Variables, those that it declares included.
    bool writesGlobal = false;
    bool hasOtherExit = false; ///< Or a barrier, after which other work-items' values are meant to be seen.
};

LoopFacts factsOfLoop(const CountedKernel& kernel, NodeId loop)
{
    const KernelCode& code = kernel.code;
    LoopFacts facts{.hasOtherExit = code.reaches(loop, "barrier") || code.reaches(loop, "fence")};
    for (const NodeId node : code.nodesIn(loop)) {
        const CodeNode& at = code[node];
        const bool takesAddress = at.kind == CodeNode::Kind::Unary && at.text == "&";
        if (const NodeId object = takesAddress ? at.children[0] : code.changedBy(node); object != kNoNode) {
            facts.writesGlobal |= code.typeOf(object).space != Space::Private;
            if (code.typeOf(object).space == Space::Private)
                facts.changed.merge(code.homesOfObject(object));
        }
        if (at.kind == CodeNode::Kind::Variable)
            facts.changed.insert(node);
        facts.hasOtherExit |= at.kind == CodeNode::Kind::Return ||
                              (at.kind == CodeNode::Kind::Jump && code.textOf(node).find("goto") != std::string::npos);
    }
    return facts;
}

bool hasFixedAddress(const KernelCode& code, NodeId object, const LoopFacts& loop)
{
    return !loop.hasOtherExit && std::ranges::all_of(code.nodesIn(object), [&](NodeId node) {
        const CodeNode& at = code[node];
        if (at.kind == CodeNode::Kind::Call)
            return code.isBuiltInCall(node) && at.text.starts_with("get_");
        if (at.kind == CodeNode::Kind::Load)
            return code.typeOf(at.children[0]).space == Space::Private;
        return code.changedBy(node) == kNoNode &&
               (at.kind != CodeNode::Kind::Name || !loop.changed.contains(at.declared));
    });
}

/// All accesses of one element in one loop.
Suspect keptInVariable(const CountedKernel& kernel, NodeId loop, const std::vector<const Access*>& accesses)
{
    const KernelCode& code = kernel.code;
    const Access& heaviest =
        *std::ranges::max(accesses, {}, [&](const Access* access) { return kernel.bytesOf(*access); });
    const bool isWritten = std::ranges::any_of(accesses, &Access::writes);
    const std::string variable = fmt::format("gapline_kept{}", heaviest.node);
    std::vector<Replacement> replacements;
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
    suspect.apply = [=, replace = suspect.apply](VariantWriter& writer) {
        writer.wrap(loop, fmt::format(" {{ {} {} = {};", type, variable, element),
                    isWritten ? fmt::format("{} = {}; }}", element, variable) : "}");
        replace(writer);
    };

    suspect.replacements.clear();
    for (Replacement& each : replacements)
        each.pattern = "kept";
    std::vector<std::string>& fix = suspect.symptom.fix;
    fix = {fmt::format("{} kept = {};", type, suspect.symptom.subject)};
    const bool isOneLine = kernel.table.lineOf(loop) == kernel.table.lineOf(heaviest.node);
    if (!isOneLine)
        fix.push_back(kernel.table.textAround(loop));
    for (const std::string& line : kernel.table.rewritten(replacements))
        fix.push_back(isOneLine ? line : "    " + line);
    if (fix[1].ends_with('{'))
        fix.emplace_back("}");
    if (isWritten)
        fix.push_back(suspect.symptom.subject + " = kept;");
    return suspect;
}

/// A compiler keeps such an element in a register by itself, unless the loop writes memory that could be the same.
Suspects findFixedElements(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    std::map<NodeId, LoopFacts> loops;
    for (const NodeId node : code.nodes()) {
        if (code[node].isLoop())
            loops[node] = factsOfLoop(kernel, node);
    }
    std::map<std::pair<NodeId, std::string>, std::vector<const Access*>> byElement;
    for (const Access& access : kernel.accesses) {
        const CodeType& type = code.typeOf(access.target);
        if (access.space != Space::Global || access.form != Access::Form::Object || type.isVolatile ||
            type.name.empty() || code[access.target].range.isEmpty())
            continue;
        NodeId outermost = kNoNode;
        for (NodeId loop = code.loopAround(access.node);
             loop != kNoNode && hasFixedAddress(code, access.target, loops[loop]); loop = code.loopAround(loop))
            outermost = loop;
        if (outermost != kNoNode && loops[outermost].writesGlobal)
            byElement[{outermost, code.textOf(access.target)}].push_back(&access);
    }
    Suspects suspects;
    for (const auto& [key, accesses] : byElement) {
        const auto isRepeated = [&, loop = key.first](const Access* access) {
            return ratio(kernel.countOf(access->node), kernel.countOf(loop)) >= kLeastTripsToHoist;
        };
        if (std::ranges::any_of(accesses, isRepeated))
            suspects.push_back(keptInVariable(kernel, key.first, accesses));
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

Suspects loadsFromCache(const CountedKernel& kernel, Removal removal)
{
    Suspects suspects;
    for (const Access& access : kernel.accesses) {
        if (access.writes || !canRedirect(kernel, access) || kernel.patternOf(access)->spanBytes <= 2 * kCachedBytes)
            continue;
        const double rereads = rereadsOf(kernel, access);
        if (removal == Removal::CacheRereads &&
            (rereads < kLeastRereads || kernel.code.loopAround(access.node) == kNoNode))
            continue;
        suspects.push_back({.symptom = {.removal = removal, .subject = kernel.nameOf(access), .figure = rereads},
                            .nodes = {access.node},
                            .weight = static_cast<double>(kernel.bytesOf(access)),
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
    return loadsFromCache(kernel, Removal::CacheAccesses);
}

} // namespace gapline
