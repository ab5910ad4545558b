#pragma once

#include "collector/record/ingest/record_merger.h"
#include "collector/record/symbols/stack_table.h"

namespace gapline {

/// One process's stacks, from the records that define them.
class StackLog {
public:
    explicit StackLog(StackTable& table) : m_table(table) {}

    /// For a Module, Stack, Interpreter, PythonCode or PythonStack. Returns what to tell the user about the process, if
    /// anything.
    std::string take(const RecordView& record);
    /// Stores a stack when a call first has it. None for one that was never defined.
    StackId idOf(wire::StackId stack);

private:
    struct Stack {
        CodeFrames frames;
        StackId id{};
    };

    std::string takeInterpreter(const RecordView& record);
    void takeCode(const RecordView& record);
    void takePythonStack(const RecordView& record);

    StackTable& m_table;
    ModuleMap m_modules;
    std::string m_interpreter; ///< Its binary.
    uint32_t m_pythonMinor = 0;
    std::unordered_map<uint64_t, PythonCode> m_codes;
    std::unordered_map<wire::StackId, Stack> m_stacks;
};

} // namespace gapline
