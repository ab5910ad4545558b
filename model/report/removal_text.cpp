#include "model/report/removal_text.h"

#include "model/base/text.h"

#include <cmath>
#include <fmt/format.h>

namespace gapline {
namespace {

constexpr const char* kTileExample = "local float {0}_tile[TILE];\n"
                                     "{0}_tile[get_local_id(0)] = {0}[first + get_local_id(0)];\n"
                                     "barrier(CLK_LOCAL_MEM_FENCE);\n"
                                     "for (int j = 0; j < TILE; j++) use({0}_tile[j]);\n"
                                     "barrier(CLK_LOCAL_MEM_FENCE);";
constexpr const char* kLocalBinsExample = "local uint {0}_local[N];  /* set to 0, then a barrier */\n"
                                          "atomic_inc(&{0}_local[bin]);\n"
                                          "barrier(CLK_LOCAL_MEM_FENCE);\n"
                                          "for (uint i = get_local_id(0); i < N; i += get_local_size(0))\n"
                                          "    if ({0}_local[i] != 0) atomic_add(&{0}[i], {0}_local[i]);";
constexpr const char* kSplitExample = "for (int j = get_local_id(0); j < n; j += get_local_size(0))\n"
                                      "    sum += term(get_group_id(0), j);\n"
                                      "/* then add up the group's sums in local memory */";

/// In these {0} is the subject, {1} the figure as a count, {2} the same as a percentage, and {3} the stride.
RemovalText patternsOf(const Symptom& symptom)
{
    constexpr const char* kStrided =
        "Successive accesses to {0} are {3} apart, so only {2} of the bytes that they move are used.";
    constexpr const char* kConflicts =
        "The lanes of a sub-group hit the same banks of {0}, so an access takes {1} passes in place of one.";
    constexpr const char* kFewItems = "A long loop is left to only {0}, so much of the device is idle.";
    constexpr const char* kCalls = "It calls {0} {1} times.";
    switch (symptom.removal) {
    case Removal::DropOption:
        return {"The program is built with {0}.", "without that option",
                "Remove {0} from the options of clBuildProgram."};
    case Removal::MoreGroups:
        return {kFewItems, "with {1} times as many work-groups",
                "Launch more work-groups: the loop already strides by the global size. Give the results of each group "
                "room, and combine them."};
    case Removal::LaunchCopies:
        return {kFewItems, "with {1} copies of the launch side by side, and the time divided among them",
                "Share the loop out among more work-items.", kSplitExample};
    case Removal::FewerItems:
        return {"The launch has {0}, and most of them have no work.", "with only the first {1} work-items",
                "Launch only the work-items that have work. On the host, compute the global size from the bound that "
                "the kernel tests, and not from this measurement: other inputs may need more. The global size counts "
                "work-items, and not bytes or work-groups.",
                "size_t global_size = (needed + local_size - 1) / local_size * local_size;"};
    case Removal::DropPrintf:
        return {symptom.figure == 0 ? "This printf never runs, but the compiler makes slower code because it is there."
                                    : "It calls printf {1} times.",
                "without the call", "Compile it out, unless you debug."};
    case Removal::SwapDimensions:
        return {kStrided, "with dimensions 0 and 1 swapped",
                "Let dimension 0 run along the rows. Swap the two global sizes on the host as well, and the local "
                "sizes too if the kernel uses its groups."};
    case Removal::Transpose:
        return {kStrided, "with the same memory accessed in order",
                "Store {0} the other way round, or reorder the work, so that successive accesses are next to each "
                "other. If it is the kernel's job to change the order, go through a tile in local memory.",
                "{0}[column * rows + row]  /* in place of {0}[row * columns + column] */"};
    case Removal::MakeContiguous:
        return {"Neighbours access {0} at uneven distances, so only {2} of the bytes that this moves are used.",
                "with neighbours at neighbouring addresses",
                "Sort the data or the work-items so that neighbours use nearby elements, or gather the data once into "
                "the order in which it is used.",
                "{0}_ordered[i] = {0}[index[i]];  /* once; then use {0}_ordered[i] */"};
    case Removal::PadRows:
        return {kConflicts, "with one more element in each row", "Pad the rows."};
    case Removal::RotateRows:
        return {kConflicts, "with the accesses spread over the banks",
                "Leave a gap after every 32 elements, in every access to {0}, and make it that much longer.",
                "{0}[i + i / 32]  /* in place of {0}[i] */"};
    case Removal::PrivateAtomics:
        return {"Work-items update the same addresses of {0}, and wait for each other: {2} of neighbours' updates "
                "repeat an address.",
                "with the updates in local memory, and a global one for each group",
                "Combine the updates within the work-group first, and update global memory once for each group.",
                kLocalBinsExample};
    case Removal::KeepInVariable:
        return {"{0} goes to global memory in every iteration, since the compiler cannot rule out that another access "
                "in the loop is to the same place.",
                "with it kept in a variable",
                "Keep it in a private variable. That is right if no other access in the loop can reach that element, "
                "in any branch of an #if, and if a work-item that never uses the element does not load or store it."};
    case Removal::CacheRereads:
        return {"The launch reads each byte of {0} {1} times from global memory.",
                "with those reads served from a cache",
                "Load a tile once for each work-group and share it, or let each work-item compute several outputs from "
                "what it has loaded.",
                kTileExample};
    case Removal::SinglePrecision:
        return {"It computes in double precision, though the kernel's memory holds no doubles. A literal such as 0.5 "
                "is a double.",
                "in single precision", "Compute in float, if that is accurate enough."};
    case Removal::SingleData:
        return {"It computes in double precision, which is slow on this device.", "in single precision",
                "Compute in float where that is accurate enough. About half of the digits are lost."};
    case Removal::MultiplyOut:
        return {"It calls {0} with a small constant exponent.", "with the power written out",
                "Write the power out. The rounding can change."};
    case Removal::LookUpCall:
        return {"It calls {0} {1} times, and all sampled work-items compute the same values.",
                "with a multiply-add in place of the call",
                "Compute those values once, on the host or in a small kernel, and pass them in."};
    case Removal::CheapCall:
        return {kCalls, "with a multiply-add in place of the call",
                "Call it less often: move what does not change out of the loop, reuse a result, or use a table or a "
                "short polynomial."};
    case Removal::NativeCall:
        return {kCalls, "with native_ functions",
                "Use the native functions, if their lower accuracy and range are enough."};
    case Removal::ConstantDivisor:
        return {
            "It divides integers by {0}, which the compiler does not know, though it is {1} in every sample.",
            "with constant divisors",
            symptom.holdsInRun
                ? "Make the divisor a constant, as with a -D option. It was the same in all of the run's launches."
                : "Make the divisor a constant with a -D option. It is not known to be the same in all launches, so "
                  "build the kernel once for each value."};
    case Removal::OneDivisor:
        return {
            "It divides integers by {0}, which varies.", "with a constant divisor",
            "Divide less often, use 32 bits in place of 64, or multiply by a reciprocal that is computed beforehand."};
    case Removal::Unroll:
        return {"The private array {0} has variable indexes, which can keep it in memory and out of registers.",
                "with its loops unrolled",
                symptom.holdsInRun ? "Unroll the loops that index it."
                                   : "Unroll the loops that index it. That needs constant bounds, and other launches "
                                     "may have other ones."};
    case Removal::SamePath:
        return {"The lanes of a sub-group go different ways at this {0}, so only {2} of them work at a time.",
                "with all lanes of a sub-group on one path",
                "Give neighbouring work-items the same path: sort the work by its kind or length, or choose the path "
                "by sub-group.",
                "size_t i = order[get_global_id(0)];  /* order: items sorted by their path */"};
    case Removal::SkipImageReads:
        return {"It reads the image {0} {1} times.", "without those reads",
                "Read fewer pixels: only those that are used, and each once for a work-group. On a CPU, which has no "
                "hardware for images, a buffer is often faster."};
    case Removal::CacheAccesses:
        break;
    }
    return {"No fault was found in it, but its reads of {0} take time.", "with those reads served from a cache",
            "Read fewer bytes, with smaller types or by reusing what was read, or read them in the order in which they "
            "lie."};
}

void fitAdviceTo(Idiom idiom, RemovalText& text)
{
    switch (idiom) {
    case Idiom::StridedLoop:
        text.advice = "A loop that steps by the global size suits a GPU. On a CPU, give each work-item one stretch.";
        text.example = "const size_t length = (n + get_global_size(0) - 1) / get_global_size(0);\n"
                       "const size_t first = get_global_id(0) * length;\n"
                       "for (size_t i = first; i < first + length && i < n; i++) use({0}[i]);";
        break;
    case Idiom::Members:
        text.advice = "Keep each member of {0}'s records in an array of its own.";
        text.example = "{0}_member[i]  /* in place of one member of record i */";
        break;
    case Idiom::Gather:
        text.advice = "The data decides which elements of {0} are read. Renumber them so that those used together lie "
                      "together, or make them smaller.";
        text.example.clear();
        break;
    case Idiom::OneTotal:
        text.example = "{0}_parts[get_local_id(0)] = value;  /* in local memory */\n"
                       "barrier(CLK_LOCAL_MEM_FENCE);\n"
                       "if (get_local_id(0) == 0) {{ /* combine the parts, and update {0} once */ }}";
        break;
    case Idiom::HandsOutPlaces:
        text.example = "local int {0}_local, {0}_first;  /* set to 0, then a barrier */\n"
                       "int place = atomic_inc(&{0}_local);\n"
                       "barrier(CLK_LOCAL_MEM_FENCE);\n"
                       "if (get_local_id(0) == 0) {0}_first = atomic_add({0}, {0}_local);\n"
                       "barrier(CLK_LOCAL_MEM_FENCE);\n"
                       "place += {0}_first;";
        break;
    case Idiom::None:
        break;
    }
}

} // namespace

RemovalText describeRemoval(const Symptom& symptom)
{
    RemovalText text = patternsOf(symptom);
    fitAdviceTo(symptom.idiom, text);
    const std::string subject = printable(symptom.subject);
    const std::string count = formatCount(std::llround(symptom.figure));
    const std::string percent = fmt::format("{:.0f}%", 100 * symptom.figure);
    const std::string stride = formatBytes(symptom.strideBytes);
    for (std::string* part : {&text.fault, &text.variant, &text.advice, &text.example})
        *part = fmt::format(fmt::runtime(*part), subject, count, percent, stride);
    return text;
}

} // namespace gapline
