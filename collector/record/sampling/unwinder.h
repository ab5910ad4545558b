#pragma once

#include "collector/record/sampling/frame_rules.h"
#include "collector/record/sampling/remote_memory.h"
#include "collector/record/sampling/sample.h"

namespace gapline {

/// The binaries of all sampled processes, by their paths and the times of their files.
using RuleBook = std::map<std::pair<std::string, std::filesystem::file_time_type>, FrameRules>;

/// Finds the native frames of one process's threads.
class Unwinder {
public:
    Unwinder(pid_t pid, RuleBook& rules, RemoteMemory& memory) : m_pid(pid), m_rules(rules), m_memory(memory) {}

    /// From a copy of the top of the stack.
    SampledStack unwind(const Registers& registers, std::string_view stack);
    /// From the stack itself, for a thread that is asleep.
    SampledStack unwind(const Registers& registers);
    /// Empty if no binary has code there.
    std::string pathAt(uint64_t address);

private:
    struct Mapping {
        uint64_t end = 0;
        uint64_t fileOffset = 0;
        std::string path;
        std::shared_ptr<const ModuleMap::Module> module; ///< Null until it is first needed, as are the rules.
        FrameRules* rules = nullptr;
    };

    void readMappings();
    Mapping* knownMappingAt(uint64_t address);
    /// Reads the mappings again if it has to, though not often.
    Mapping* mappingAt(uint64_t address);
    SampledStack walk(Registers registers, const StackReader& read);
    bool isCallOf(uint64_t returnAddress, uint64_t function);
    std::optional<uint64_t> findFramePointer(const Registers& registers, const Mapping& mapping, uint64_t offset);

    pid_t m_pid;
    RuleBook& m_rules;
    RemoteMemory& m_memory;
    std::map<uint64_t, Mapping> m_mappings; ///< Of code, by their starts.
    std::string m_executable;
    int64_t m_nextReadNs = 0;
};

} // namespace gapline
