#include "collector/lab/kernel/lines/suspects/suspect.h"

#include "collector/lab/kernel/lines/operations.h"

namespace gapline {

Suspect suspectWith(Symptom symptom, NodeId node, double weight, std::vector<Replacement> replacements)
{
    const auto apply = [replacements](VariantWriter& writer) {
        for (const Replacement& each : replacements)
            writer.replace(each.node, each.pattern);
    };
    return {.symptom = std::move(symptom),
            .nodes = {node},
            .weight = weight,
            .apply = apply,
            .replacements = std::move(replacements)};
}

Suspects findSuspects(const CountedKernel& kernel)
{
    Suspects all;
    for (const auto find : {findUncoalesced, findBankConflicts, findContendedAtomics, findGlobalsInLoops,
                            findDoublePrecision, findSlowMath, findIntegerDivisions, findPrivateArrays, findDivergence,
                            findDebugAids, findTooFewItems, findTooManyItems})
        std::ranges::move(find(kernel), std::back_inserter(all));
    return all;
}

std::vector<NodeId> valuesToWatch(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    std::set<NodeId> watched;
    for (const NodeId node : code.nodes()) {
        watched.insert(variableDivisorOf(code, node));
        if (isMathCall(code, node))
            watched.insert(code[node].children[0]);
    }
    for (const Access& access : kernel.accesses) {
        for (NodeId loop = access.node; access.space == Space::Private && (loop = code.loopAround(loop)) != kNoNode;)
            watched.insert(boundOf(code, loop));
    }
    std::erase_if(watched, [&](NodeId node) {
        if (node == kNoNode || code[node].range.isEmpty() || code[node].kind == CodeNode::Kind::Constant)
            return true;
        const CodeType& type = code.typeOf(node);
        return type.lanes > 1 || type.laneBytes < sizeof(float) || type.name.empty();
    });
    return {watched.begin(), watched.end()};
}

std::optional<uint64_t> steadyValueOf(const CountedKernel& kernel, NodeId node)
{
    const auto samples = kernel.counts.values.find(node);
    if (samples == kernel.counts.values.end())
        return std::nullopt;
    std::set<uint64_t> values;
    for (const std::vector<LaneSample>& subGroup : samples->second)
        std::ranges::transform(subGroup, std::inserter(values, values.end()), &LaneSample::value);
    return values.size() == 1 ? std::optional(*values.begin()) : std::nullopt;
}

bool comesFromMemory(const CountedKernel& kernel, NodeId node)
{
    return std::ranges::any_of(sourcesOf(kernel.code, node),
                               [&](NodeId source) { return kernel.counts.addresses.contains(source); });
}

bool isFixedInRun(const CountedKernel& kernel, NodeId node)
{
    const KernelCode& code = kernel.code;
    const std::optional<RunFacts>& facts = kernel.launch.facts;
    return facts && std::ranges::all_of(sourcesOf(code, node), [&](NodeId source) {
               if (const std::optional<size_t> argument = code.argumentNumberOf(source))
                   return !kernel.launch.arguments[*argument].hasBlock() &&
                          std::ranges::count(facts->varying, *argument) == 0;
               return code[source].kind != CodeNode::Kind::Call ||
                      (kernel.launch.sizes.size() == 1 && facts->hasOneGroupSize);
           });
}

bool canRedirect(const CountedKernel& kernel, const Access& access)
{
    return access.space == Space::Global && kernel.argumentOf(access) && kernel.patternOf(access);
}

void redirectWithinBuffer(VariantWriter& writer, const CountedKernel& kernel, const Access& access,
                          const std::string& offset)
{
    const size_t argument = kernel.argumentOf(access).value();
    const char* type = kernel.launch.arguments[argument].bytes <= UINT32_MAX ? "uint" : "ulong";
    writer.useState();
    writer.declare(fmt::format("__global char* gapline_move{0}(__global char* base, __global char* address)"
                               "{{ {1} at = address - base; return base + ({2}); }}",
                               access.node, type, offset));
    writer.redirect(access, fmt::format("gapline_move{}(gapline->bases[{}], (__global char*)", access.node, argument),
                    ")");
}

std::vector<NodeId> callsFor(const KernelCode& code, std::string_view function, int dimension)
{
    std::vector<NodeId> calls;
    std::ranges::copy_if(code.nodes(), std::back_inserter(calls), [&](NodeId node) {
        return code.calls(node, function) && code[code[node].children[0]].value == dimension;
    });
    return calls;
}

} // namespace gapline
