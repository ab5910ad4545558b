// Functions that the platform's version of OpenCL has deprecated.

#include "model/findings/rule.h"

namespace gapline::rules::deprecated_call {
namespace {

const Remedy kUseSuccessor{ChangeKind::LocalEdit, "Use {0}.",
                           Safety::safeIf("the program need not run on older platforms")};

/// As a device has it: 120 for OpenCL 1.2.
enum Version : uint16_t { Cl11 = 110, Cl12 = 120, Cl21 = 210, Cl30 = 300 };

struct Deprecation {
    std::string_view function;
    Version version;
    const char* successor;
};

/// What OpenCL 2.0 deprecated is left out, clCreateCommandQueue above all. Under 1.2, which is what portable programs
/// are written for, those functions have no successor, and every later driver keeps them.
constexpr auto kDeprecations = std::to_array<Deprecation>({
    {"clSetCommandQueueProperty", Cl11, "the properties that a queue is created with"},
    {"clCreateImage2D", Cl12, "clCreateImage"},
    {"clCreateImage3D", Cl12, "clCreateImage"},
    {"clCreateFromGLTexture2D", Cl12, "clCreateFromGLTexture"},
    {"clCreateFromGLTexture3D", Cl12, "clCreateFromGLTexture"},
    {"clEnqueueMarker", Cl12, "clEnqueueMarkerWithWaitList"},
    {"clEnqueueBarrier", Cl12, "clEnqueueBarrierWithWaitList"},
    {"clEnqueueWaitForEvents", Cl12, "clEnqueueBarrierWithWaitList"},
    {"clUnloadCompiler", Cl12, "clUnloadPlatformCompiler"},
    {"clGetExtensionFunctionAddress", Cl12, "clGetExtensionFunctionAddressForPlatform"},
    {"clGetKernelSubGroupInfoKHR", Cl21, "clGetKernelSubGroupInfo"},
    {"clSetProgramReleaseCallback", Cl30, "no such callback"},
});

std::string formatVersion(int version)
{
    const std::string digits = std::to_string(version);
    return {digits[0], '.', digits[1]};
}

void describe(const Deprecation& deprecation, int platformVersion, FindingWriter& out)
{
    out.setTitle("{} is deprecated", deprecation.function);
    out.explain("It is called {}. It has been deprecated since OpenCL {}, and this platform has {}.", out.times(),
                formatVersion(deprecation.version), formatVersion(platformVersion));
    out.nameInRemedy(deprecation.successor);
}

} // namespace

Claims find(const RuleContext& context)
{
    const Trace& trace = context.trace;
    Claims claims;
    if (trace.devices.empty())
        return claims;
    // A program that also runs on an older platform may need the older function.
    const int version = std::ranges::min_element(trace.devices, {}, &Device::version)->version;
    for (const Total& total : context.totals.functions) {
        const auto* const known = std::ranges::find(kDeprecations, total.name, &Deprecation::function);
        if (known == kDeprecations.end() || version < known->version)
            continue;
        Pattern calls;
        for (Index i = 0; i < trace.calls.size(); ++i) {
            // What a library calls is not the user's to change.
            const Call& call = trace.calls[i];
            if (call.function == total.key && context.coversCall(i) && trace.sites[call.site].library.empty())
                calls.add({Item::Call, i}, 0);
        }
        if (calls.count == 0)
            continue;
        const Index site = trace.calls[calls.occurrences[0].item.index].site;
        Claim& claim = claims.add(std::move(calls), site, kUseSuccessor, std::bind_front(describe, *known, version));
        claim.kind = Claim::Remark;
        claim.subject.reset();
    }
    return claims;
}

} // namespace gapline::rules::deprecated_call
