#include "collector/record/symbols/stack_table.h"

#include "collector/record/symbols/user_code.h"

#include <set>

namespace gapline {

void ModuleMap::add(Module module)
{
    std::erase_if(m_modules, [&](const auto& other) {
        return other.second.begin < module.end && module.begin < other.second.end;
    });
    const uint64_t begin = module.begin;
    m_modules[begin] = std::move(module);
}

const ModuleMap::Module* ModuleMap::at(uint64_t address) const
{
    const auto after = m_modules.upper_bound(address);
    const Module* module = after != m_modules.begin() ? &std::prev(after)->second : nullptr;
    return module && address < module->end ? module : nullptr;
}

CodeFrames ModuleMap::resolve(FrameTable& frames, const std::vector<uint64_t>& returnAddresses) const
{
    CodeFrames stack;
    for (const uint64_t address : returnAddresses) {
        const Module* module = at(address);
        // One byte back lies inside the call, which is where addr2line has to look too.
        if (!module)
            frames.addNative({}, false, address - 1, stack);
        else if (!module->path.ends_with(GAPLINE_TRACER_NAME) && !module->path.ends_with(GAPLINE_LAB_NAME))
            frames.addNative(module->path, module->isExecutable, address - module->bias - 1, stack);
    }
    return stack;
}

std::string StackTable::entryOf(const CodeFrames& stack, size_t site)
{
    if (site == 0 || site == stack.size())
        return {};
    if (stack[site]->kind == FrameKind::Native) {
        const CodeFrame& called = *stack[site - 1];
        return called.kind == FrameKind::Native && called.module != stack[site]->module ? called.place.function : "";
    }
    // A package's native code can stand before its Python function, as NumPy's dispatcher does.
    std::string name;
    const auto takeOutermost = [&](FrameKind kind, bool canWrap) {
        for (size_t i = site; name.empty() && i-- > 0;) {
            if (stack[i]->kind == kind && (canWrap || !isDecoratorsWrapper(stack[i]->place)))
                name = frames.pythonNameOf(*stack[i]);
        }
    };
    takeOutermost(FrameKind::Python, false);
    takeOutermost(FrameKind::Python, true);
    takeOutermost(FrameKind::Native, true);
    return name;
}

void StackTable::writeSite(StackId id, const CodeFrames& stack, size_t site, const std::string& entry)
{
    m_writer.add(
        StackRow{id, site < stack.size() ? frames.idOf(*stack[site], m_writer) : FrameId::None, m_writer.name(entry)});
}

StackId StackTable::add(Stacks& known, const CodeFrames& stack)
{
    StackId& id = known[stack];
    if (id == StackId::None) {
        id = m_ids.next();
        const size_t site = findSite(stack);
        writeSite(id, stack, site, entryOf(stack, site));
        for (size_t depth = 0; depth < stack.size(); ++depth)
            m_writer.add(StackFrameRow{id, static_cast<int64_t>(depth), frames.idOf(*stack[depth], m_writer)});
    }
    return id;
}

StackId StackTable::addForCall(const CodeFrames& stack)
{
    return add(m_callStacks, stack);
}

StackId StackTable::addForSample(const CodeFrames& stack)
{
    return stack.empty() ? StackId::None : add(m_sampleStacks, stack);
}

void StackTable::skipThinWrappers()
{
    // A function is a thin wrapper if all the OpenCL calls below it come from one of its lines, and several places
    // call it.
    constexpr size_t kLeastCallers = 3;
    using Line = std::tuple<std::string_view, int, uint64_t>;
    using Owner = std::pair<const std::string*, std::string_view>;
    struct Use {
        std::set<Line> lines;
        std::set<Line> callers;
    };
    const auto lineOf = [](const CodeFrame* frame) {
        return Line(frame->place.file, frame->place.line, frame->place.file.empty() ? frame->offset : 0);
    };
    const auto functionOf = [](const CodeFrame* frame) { return Owner(frame->module, frame->place.function); };
    const auto callerOf = [](const CodeFrames& stack, size_t at) {
        return at + 1 < stack.size() && stack[at + 1]->isUsers && !stack[at]->place.function.empty() ? at + 1 : 0;
    };

    std::map<Owner, Use> uses;
    for (const auto& [stack, id] : m_callStacks) {
        for (size_t at = findSite(stack); at < stack.size(); ++at) {
            Use& use = uses[functionOf(stack[at])];
            use.lines.insert(lineOf(stack[at]));
            if (const size_t caller = callerOf(stack, at))
                use.callers.insert(lineOf(stack[caller]));
        }
    }
    for (const auto& [stack, id] : m_callStacks) {
        const size_t first = findSite(stack);
        size_t site = first;
        for (; callerOf(stack, site) != 0; ++site) {
            if (const Use& use = uses[functionOf(stack[site])];
                use.lines.size() > 1 || use.callers.size() < kLeastCallers)
                break;
        }
        if (site != first)
            writeSite(id, stack, site, stack[site - 1]->place.function);
    }
}

} // namespace gapline
