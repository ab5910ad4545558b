#include "collector/record/symbols/stack_table.h"

#include "model/store/stack_entry.h"

namespace gapline {
namespace {

SitedStack withFirstSite(const CodeFrames& stack)
{
    SitedStack sited{.site = findSite(stack)};
    for (const CodeFrame* frame : stack)
        sited.frames.push_back({frame->codePlace(), frame->place.line, frame->offset, frame->isUsers});
    return sited;
}

} // namespace

void ModuleMap::add(Module module)
{
    if (const Module* known = at(module.begin);
        known && known->begin == module.begin && known->file.path == module.file.path)
        module.file = known->file;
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
            frames.addNative({}, address - 1, stack);
        else if (!module->file.path.ends_with(GAPLINE_TRACER_NAME) && !module->file.path.ends_with(GAPLINE_LAB_NAME))
            frames.addNative(module->file, address - module->bias - 1, stack);
    }
    return stack;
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
        const SitedStack sited = withFirstSite(stack);
        const auto pythonNameAt = [&](size_t position) { return frames.pythonNameOf(*stack[position]); };
        writeSite(id, stack, sited.site, entryBelowSite(sited, pythonNameAt));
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
    sited.reserve(m_callStacks.size());
    for (const auto& [stack, id] : m_callStacks)
        sited.push_back(withFirstSite(stack));
    moveSitesPastThinWrappers(sited);
    auto moved = sited.begin();
    for (const auto& [stack, id] : m_callStacks) {
        if (const size_t site = (moved++)->site; site != findSite(stack))
            writeSite(id, stack, site, stack[site - 1]->place.function);
    }
}

} // namespace gapline
