#pragma once

#include "collector/record/ingest/record_merger.h"
#include "collector/record/symbols/stack_table.h"

namespace gapline {

/// One process's stacks, from the records that define them.
class StackLog {
public:
    StackLog(FrameTable& frames, pid_t pid) : m_frames(frames), m_pid(pid) {}

    /// For a Module, Stack, Interpreter, PythonCode or PythonStack. Returns what to tell the user about the process, if
    /// anything.
    std::string take(const RecordView& record);
    /// Stores a stack when a call first has it. None for one that was never defined.
    StackId idOf(wire::StackId stack, StackTable& table);
    /// For a new file. The tracer defines a stack only once, so the stacks themselves stay.
    void forgetRows();
    /// From now on, a binary may be first seen long after it was loaded.
    void notePause() { m_hasBeenPaused = true; }

private:
    struct Stack {
        CodeFrames frames;
        StackId id{};
    };

    void takeModule(const RecordView& record);
    std::string takeInterpreter(const RecordView& record);
    void takeCode(const RecordView& record);
    void takePythonStack(const RecordView& record);

    FrameTable& m_frames;
    pid_t m_pid;
    bool m_hasBeenPaused = false;
    ModuleMap m_modules;
    std::string m_interpreter; ///< Its binary.
    uint32_t m_pythonMinor = 0;
    std::unordered_map<uint64_t, PythonCode> m_codes;
    std::unordered_map<wire::StackId, Stack> m_stacks;
};

} // namespace gapline
