#include "collector/record/symbols/stack_shapes.h"

#include "collector/record/symbols/user_code.h"

#include <functional>

namespace gapline {
namespace {

/// The interpreter has one such frame each time that native code has entered it.
bool runsBytecode(const CodeFrame& frame)
{
    const std::string& name = frame.place.function;
    return name.starts_with("_PyEval_EvalFrameDefault") || name.starts_with("_TAIL_CALL_");
}

/// CPython 3.13 and later put one around each call of a class's __init__.
bool isShim(const CodeFrame& frame)
{
    return frame.place.file == "__init__";
}

/// A comprehension has a frame of its own, but its reader sees a part of the function around it.
bool isComprehensionIn(const CodeFrame& frame, const CodeFrame& caller)
{
    constexpr int kMostLinesApart = 5;
    const std::string& name = frame.place.function;
    return (name.ends_with("comp>") || name.ends_with("<genexpr>")) && frame.module == caller.module &&
           std::abs(frame.place.line - caller.place.line) <= kMostLinesApart;
}

} // namespace

CodeFrames mergeStacks(const CodeFrames& native, std::span<const InterpretedFrame> python,
                       const std::string& interpreter)
{
    if (python.empty())
        return native;
    // A program that embeds the interpreter can have it in its own binary.
    const auto isInterpreters = [&](const CodeFrame* frame) {
        return *frame->module == interpreter && (!frame->isUsers || isInterpreterFunction(frame->place.function));
    };
    CodeFrames merged;
    const auto takePython = [&](bool all) {
        for (bool goesOn = true; goesOn && !python.empty(); python = python.subspan(1)) {
            if (!isShim(*python[0].frame))
                merged.push_back(python[0].frame);
            goesOn = all || !python[0].isEntry;
        }
    };
    // A stripped interpreter can run bytecode in a part without a name. Those frames go where it was first entered.
    const auto outside = std::find_if(native.rbegin(), native.rend(), [&](const CodeFrame* frame) {
                             return isInterpreters(frame) && frame->place.function != "_start";
                         }).base();
    for (auto frame = native.begin(); frame != outside; ++frame) {
        if (!isInterpreters(*frame))
            merged.push_back(*frame);
        else if (runsBytecode(**frame))
            takePython(false);
    }
    if (outside == native.begin())
        merged = native;
    takePython(true);
    if (outside != native.begin())
        std::copy_if(outside, native.end(), std::back_inserter(merged), std::mem_fn(&CodeFrame::isUsers));
    // A stripped executable's _start has no name, and leaves libc's start-up code inside it.
    while (merged.size() > 1 && merged.back()->kind == FrameKind::Native && !merged.back()->isUsers)
        merged.pop_back();
    return merged;
}

CodeFrames simplifySample(const CodeFrames& frames)
{
    CodeFrames kept; // Outermost first.
    size_t libraryBegin = 0;
    // The executable's entry point and libc's start-up code are in every stack of a main thread.
    auto first = frames.rbegin();
    if (frames.size() > 3 && first[1]->place.function.starts_with("__libc_start_main"))
        first += first[2]->module == first[1]->module ? 3 : 2;
    for (auto at = first; at != frames.rend(); ++at) {
        CodeFrame* frame = *at;
        if (frame->isUsers || frame->kind == FrameKind::Python) {
            if (frame->place.file.starts_with("<frozen importlib") ||
                (!kept.empty() && isComprehensionIn(*frame, *kept.back())))
                continue;
            kept.erase(std::find_if(kept.begin(), kept.end(),
                                    [&](const CodeFrame* outer) { return outer->isSameFunction(*frame); }),
                       kept.end());
            kept.push_back(frame);
            libraryBegin = kept.size();
            continue;
        }
        const bool isNewLibrary = std::none_of(kept.begin() + static_cast<ptrdiff_t>(libraryBegin), kept.end(),
                                               [&](const CodeFrame* outer) { return outer->module == frame->module; });
        // Of a library, the function that was called stays, and the last one if it has a name in C.
        const std::string& name = frame->place.function;
        if (isNewLibrary || (at + 1 == frames.rend() && isIdentifier(name) && !kept.back()->isSameFunction(*frame)))
            kept.push_back(frame);
    }
    const auto firstOwn = std::find_if(kept.begin(), kept.end(), [](const CodeFrame* frame) {
        return frame->isUsers || frame->kind == FrameKind::Python;
    });
    kept.erase(kept.begin(), firstOwn != kept.end() ? firstOwn : kept.begin());
    std::reverse(kept.begin(), kept.end());
    return kept;
}

size_t findSite(const CodeFrames& frames)
{
    const auto first = [&](auto matches) {
        return static_cast<size_t>(std::find_if(frames.begin(), frames.end(), matches) - frames.begin());
    };
    const size_t own = first(std::mem_fn(&CodeFrame::isUsers));
    if (own < frames.size() && (frames[own]->kind == FrameKind::Native || !isLauncherScript(frames[own]->place.file)))
        return own;
    // The program may be an installed package that a launcher or `python -m` runs, or have no file at all.
    for (size_t i = own; i-- > 0;) {
        const std::string& file = frames[i]->place.file;
        if (frames[i]->kind != FrameKind::Python)
            continue;
        if (file == "<string>" || file.starts_with("<stdin") || file.starts_with("<python-input"))
            return first([&](const CodeFrame* frame) { return frame->module == frames[i]->module; });
        const std::string package = installedPackageOf(file);
        if (!package.empty() && !isBinding(package))
            return first([&](const CodeFrame* frame) {
                return frame->kind == FrameKind::Python && installedPackageOf(frame->place.file) == package;
            });
    }
    return own;
}

} // namespace gapline
