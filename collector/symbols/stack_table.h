#pragma once

#include "collector/symbols/binary_symbols.h"
#include "model/store/trace_writer.h"

namespace gapline {

/// Where one process's binaries are loaded.
class ModuleMap {
public:
    struct Module {
        uint64_t begin = 0;
        uint64_t end = 0;
        uint64_t bias = 0;
        std::string path;
        bool isExecutable = false;
    };

    /// Replaces whatever it overlaps.
    void add(Module module);
    const Module* at(uint64_t address) const;

private:
    std::map<uint64_t, Module> m_modules;
};

/// Resolves stacks and stores each once, with its functions, files and lines, so that a trace needs no binaries.
class StackTable {
public:
    explicit StackTable(TraceWriter& writer) : m_writer(writer) {}

    StackId add(const ModuleMap& modules, const std::vector<uint64_t>& returnAddresses);

private:
    struct Frame {
        FrameId id{};
        bool isUsers = false;
    };

    struct Binary {
        std::unique_ptr<BinarySymbols> symbols;
        std::map<uint64_t, std::vector<Frame>> frames; ///< By offset.
    };

    const std::vector<Frame>& framesAt(const ModuleMap::Module* module, uint64_t returnAddress);

    TraceWriter& m_writer;
    IdCounter<FrameId> m_frameIds;
    std::map<std::string, Binary> m_binaries;
    std::map<std::vector<FrameId>, StackId> m_stacks;
};

} // namespace gapline
