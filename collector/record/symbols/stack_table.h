#pragma once

#include "collector/record/symbols/stack_shapes.h"

namespace gapline {

/// Where one process's binaries are loaded.
class ModuleMap {
public:
    struct Module {
        uint64_t begin = 0;
        uint64_t end = 0;
        uint64_t bias = 0;
        BinaryFile file;
    };

    /// Replaces whatever it overlaps. One that is known already keeps its file.
    void add(Module module);
    const Module* at(uint64_t address) const;

    /// Without the tracer's own frames.
    CodeFrames resolve(FrameTable& frames, const std::vector<uint64_t>& returnAddresses) const;

private:
    std::map<uint64_t, Module> m_modules;
};

/// Stores each stack once, with its functions, files and lines, so that a trace needs no binaries.
class StackTable {
public:
    StackTable(TraceWriter& writer, FrameTable& frameTable) : frames(frameTable), m_writer(writer) {}

    StackId addForCall(const CodeFrames& stack);
    StackId addForSample(const CodeFrames& stack);
    bool hasForSample(const CodeFrames& stack) const { return m_sampleStacks.contains(stack); }
    /// Moves the site of each call in a thin wrapper to the wrapper's caller. That takes all the stacks of a run.
    void skipThinWrappers();

    FrameTable& frames;

private:
    using Stacks = std::map<CodeFrames, StackId>;

    StackId add(Stacks& known, const CodeFrames& stack);
    void writeSite(StackId id, const CodeFrames& stack, size_t site, const std::string& entry);

    TraceWriter& m_writer;
    IdCounter<StackId> m_ids;
    Stacks m_callStacks;
    Stacks m_sampleStacks;
};

} // namespace gapline
