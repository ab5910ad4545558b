#pragma once

#include "collector/wire/file_descriptor.h"
#include "model/base/job.h"

namespace gapline {

/// Gives each run of a program the same standard input.
class RunInput {
public:
    /// A file is read again from where it stands, and a pipe is read to its end now. A terminal, or -1, gives no input.
    /// Throws Error for a pipe that holds too much, and Cancelled.
    RunInput(int descriptor, const Job& job);

    /// The input, at its start.
    int rewound() const;

    bool isEmpty() const;

    /// Gives another RunInput the same input.
    int descriptor() const { return m_file ? rewound() : m_silentPipe; }

    /// A pipe that was open and silent counts as empty. Throws Error if data has come through it since.
    void checkStillSilent() const;

private:
    FileDescriptor m_file;
    off_t m_start = 0;
    int m_silentPipe = -1;
};

} // namespace gapline
