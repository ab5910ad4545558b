#pragma once

#include "collector/wire/captured_launch.h"
#include "collector/wire/mapped_file.h"
#include "model/base/job.h"
#include "model/kernel/tuning.h"

namespace gapline {

/// A capture that is open for reading. Every offset and index in its launch is within bounds.
class CaptureFile {
public:
    /// Throws Error if it is no capture, is of another version, or has a damaged description.
    explicit CaptureFile(const std::filesystem::path& path);

    /// Reads all of the file. Throws Error if a byte of it has changed.
    void verify(const Job& job) const;

    const CapturedLaunch& launch() const { return m_launch; }
    /// How many bytes the launch wrote, as far as that shows, in whole cache lines.
    int64_t changedBytes() const;

private:
    std::filesystem::path m_path;
    MappedFile m_file;
    CapturedLaunch m_launch;
};

LaunchSummary summaryOf(const CapturedLaunch& launch);

/// Ends a file, whose header and blocks reach to `descriptionAt`, with this description and the checksum.
void sealCapture(const std::filesystem::path& path, uint64_t descriptionAt, const CapturedLaunch& launch);

} // namespace gapline
