#pragma once

#include "collector/launch/target.h"
#include "collector/wire/captured_launch.h"
#include "model/base/job.h"
#include "model/store/output_file.h"

namespace gapline {

struct CaptureOptions : TargetOptions {
    std::string kernel;
    uint64_t launch = 1; ///< Among those of kernels with this name, in all of the program's processes.
    std::filesystem::path output;
    bool replaceOutput = false;
    /// The program gets an error for each binary. A library then builds from source what it has in its cache.
    bool refusesBinaries = false;
    /// Files of the host code that launches the kernel. Its source is looked for in them, and near them.
    std::vector<std::filesystem::path> hostFiles;
};

struct CaptureResult {
    int exitStatus = 0;  ///< The program's, or 128 + n for signal n.
    std::string refusal; ///< Why there is no capture. Empty if there is one.
    CapturedLaunch launch;
};

/// Has PyOpenCL and OpenCV build their kernels from source, unless the user has set that.
void turnBinaryCachesOff(TargetOptions& options);

/// A program that runs to its end with the capturing library in it. No file is left or harmed unless it succeeds.
class CaptureRun {
public:
    /// Starts the program. Throws LaunchError if it cannot run, and Error if the file cannot be made.
    explicit CaptureRun(CaptureOptions options);

    /// A stop of the job ends the program, and then throws Cancelled.
    CaptureResult wait(const Job& job = {});
    /// For passing signals on.
    Target& target() { return *m_target; }

private:
    CaptureOptions m_options;
    std::filesystem::path m_program;
    OutputFile m_output;
    SessionFolder m_session;
    std::optional<Target> m_target;
};

} // namespace gapline
