#include "collector/record/symbols/stack_table.h"

#include "model/store/thin_wrappers.h"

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
            if (stack[i]->kind == kind &&
                (canWrap || !isDecoratorsWrapper(stack[i]->place.function, stack[i]->place.file)))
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
    if (site < stack.size() && !stack[site]->isUsers)
        frames.noteSourceOf(*stack[site]);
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
    std::vector<SitedStack> sited;
    for (const auto& [stack, id] : m_callStacks) {
        SitedStack& added = sited.emplace_back(SitedStack{.site = findSite(stack)});
        for (const CodeFrame* frame : stack)
            added.frames.push_back({frame->codePlace(), frame->place.line, frame->offset, frame->isUsers});
    }
    moveSitesPastThinWrappers(sited);
    auto moved = sited.begin();
    for (const auto& [stack, id] : m_callStacks) {
        if (const size_t site = (moved++)->site; site != findSite(stack))
            writeSite(id, stack, site, stack[site - 1]->place.function);
    }
}

} // namespace gapline
