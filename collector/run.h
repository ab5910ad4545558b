#pragma once

#include "collector/recorder.h"
#include "model/store/output_file.h"

namespace gapline {

/// One recording, here or on another host. Recorder says what each function guarantees.
class Recorder::Run {
public:
    Run() = default;
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    virtual ~Run() = default;

    virtual const std::filesystem::path& tracePath() const = 0;
    virtual RecordResult wait() = 0;
    virtual void stop() = 0;
    virtual void setPaused(bool isPaused) = 0;
    virtual void takeSignal(int signal, bool targetHasIt) = 0;
};

/// Claims the file that the options name, or the next free one for the program.
OutputFile outputFor(const RecordOptions& options, const std::filesystem::path& program);

std::unique_ptr<Recorder::Run> runRemotely(RecordOptions options);

} // namespace gapline
