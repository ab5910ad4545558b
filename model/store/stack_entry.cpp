#include "model/store/stack_entry.h"

namespace gapline {
namespace {

/// A package's native code can stand before its Python function, as NumPy's dispatcher does.
std::string entryIntoPackage(const SitedStack& stack, const PythonNameAt& pythonNameAt)
{
    std::string name;
    const auto takeOutermost = [&](FrameKind kind, bool canWrap) {
        for (size_t i = stack.site; name.empty() && i-- > 0;) {
            const CodePlace& place = stack.frames[i].place;
            if (place.kind == kind && (canWrap || !isDecoratorsWrapper(place.function, place.file)))
                name = pythonNameAt(i);
        }
    };
    takeOutermost(FrameKind::Python, false);
    takeOutermost(FrameKind::Python, true);
    takeOutermost(FrameKind::Native, true);
    return name;
}

} // namespace

std::string entryBelowSite(const SitedStack& stack, const PythonNameAt& pythonNameAt)
{
    if (stack.site == 0 || stack.site >= stack.frames.size())
        return {};
    const CodePlace& site = stack.frames[stack.site].place;
    const SiteFrame& called = stack.frames[stack.site - 1];
    if (called.isUsers)
        return std::string(called.place.function);
    if (site.kind == FrameKind::Python)
        return entryIntoPackage(stack, pythonNameAt);
    const bool entersLibrary = called.place.kind == FrameKind::Native && called.place.module != site.module;
    return std::string(entersLibrary ? called.place.function : "");
}

} // namespace gapline
