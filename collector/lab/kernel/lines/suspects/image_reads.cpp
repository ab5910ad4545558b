#include "collector/lab/kernel/lines/suspects/suspect.h"

namespace gapline {
namespace {

/// A harmless pixel that still depends on the coordinates, so that the compiler keeps what computes them.
std::string pixelInPlaceOf(const KernelCode& code, NodeId call)
{
    const NodeId place = code[call].children.back();
    const std::string text = "(" + textFor(place) + ")";
    const std::string sum = code.typeOf(place).lanes > 1 ? fmt::format("{0}.x + {0}.y", text) : text;
    return fmt::format("(({})(0.75f + 1e-9f * ({})))", code.typeOf(call).name, sum);
}

} // namespace

Suspects findImageReads(const CountedKernel& kernel)
{
    const KernelCode& code = kernel.code;
    Suspects suspects;
    for (const Access& access : kernel.accesses) {
        const NodeId call = access.node;
        if (access.form != Access::Form::Image || !access.reads || kernel.countOf(call) == 0)
            continue;
        if (code[call].range.isEmpty() || code.typeOf(call).lanes != 4 ||
            code.hasSideEffects(code[call].children.back()))
            continue;
        const auto count = static_cast<double>(kernel.countOf(call));
        const Symptom symptom{.removal = Removal::SkipImageReads, .subject = kernel.nameOf(access), .figure = count};
        suspects.push_back(suspectWith(symptom, call, count, {{call, pixelInPlaceOf(code, call)}}));
        suspects.back().replacements.clear();
    }
    return suspects;
}

} // namespace gapline
