// Finds the site of a call: the innermost of its frames that was a site in the recording.

#include "collector/inject/core/interpreter.h"
#include "collector/inject/core/own_memory.h"
#include "collector/inject/core/support.h"
#include "collector/inject/core/unwound.h"
#include "collector/inject/lab/call.h"
#include "collector/python/python_code.h"

#include <dlfcn.h>
#include <filesystem>
#include <link.h>

namespace gapline::inject::lab {
namespace {

/// A site's remedies, with this bit. Zero for a frame that is no site.
using Match = uint32_t;
constexpr Match kIsSite = 1 << 16;
constexpr uint64_t kMatchBits = 2 * kIsSite - 1;

constinit std::atomic<const Interpreter*> g_python{nullptr};
constinit OwnMemory g_pythonMemory;
/// The top bits of a Python frame's key, with its match.
constinit std::array<std::atomic<uint64_t>, 65536> g_pythonMatches{};

Match matchOf(std::string_view path, uint64_t position)
{
    const uint64_t key = TrialBoard::Site::keyOf(std::string(path), position);
    const auto sites =
        std::span(trialBoard().sites).first(std::min<size_t>(trialBoard().siteCount, TrialBoard::kMostSites));
    const auto found = std::partition_point(sites.begin(), sites.end(), [&](const auto& s) { return s.key < key; });
    return found != sites.end() && found->key == key ? kIsSite | found->remedies : 0;
}

/// The recorder names a binary and an offset in the same way.
Match matchNative(uint64_t returnAddress)
{
    Dl_info symbol;
    link_map* binary = nullptr;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (!dladdr1(reinterpret_cast<void*>(returnAddress - 1), &symbol, reinterpret_cast<void**>(&binary),
                 RTLD_DL_LINKMAP))
        return 0;
    std::string path = binary->l_name;
    if (std::error_code ignored; !path.starts_with('/'))
        path = std::filesystem::canonical(path.empty() ? "/proc/self/exe" : path, ignored);
    return matchOf(path, returnAddress - 1 - binary->l_addr);
}

[[gnu::noinline]] Match matchNewStack(Entry entry, const StackMiss& miss)
{
    const KeepErrno keep;
    if (const auto found = g_python ? Interpreter() : Interpreter::find(); found.isKnown)
        g_python = new Interpreter(found);
    const Unwound stack(entry);
    Match match = 0;
    for (size_t i = 0; i < stack.count && match == 0; ++i)
        match = matchNative(stack.addresses[i]);
    if (stack.count > 0)
        stack.remember(entry, miss, wire::StackId{(kMatchBits + 1) | match});
    return match;
}

Match matchPython(const Interpreter& python)
{
    const uint64_t state = python.stateOfThisThread();
    const python::Walker walker(python.layout, g_pythonMemory);
    Match match = 0;
    const auto visit = [&](const wire::PythonFrame& frame, const char* code) {
        if (match != 0)
            return;
        const uint64_t key = mix(mix(1, frame.code), static_cast<uint32_t>(frame.offset));
        std::atomic<uint64_t>& known = g_pythonMatches[key % g_pythonMatches.size()];
        if (const uint64_t held = known.load(std::memory_order_relaxed); (held ^ key) <= kMatchBits) {
            match = held & kMatchBits;
            return;
        }
        const python::CodeTexts texts = walker.textsOf(code);
        const PythonCode lines{{}, {}, std::string(texts.lines.bytes), texts.firstLine, python.minor};
        const std::filesystem::path file = utf8Of(texts.file);
        match = matchOf((file.is_absolute() ? file.lexically_normal() : file).native(), lines.lineAt(frame.offset));
        known.store((key & ~kMatchBits) | match, std::memory_order_relaxed);
    };
    return state != 0 && walker.walk(state, visit) ? match : 0;
}

} // namespace

LiveRemedies remediesAt(Entry entry)
{
    StackMiss miss;
    const wire::StackId known = findStack(entry, miss);
    const auto native = static_cast<LiveRemedies>(known != wire::StackId::None ? static_cast<uint64_t>(known)
                                                                               : matchNewStack(entry, miss));
    const Interpreter* python = g_python;
    return native == 0 && python ? static_cast<LiveRemedies>(matchPython(*python)) : native;
}

} // namespace gapline::inject::lab
