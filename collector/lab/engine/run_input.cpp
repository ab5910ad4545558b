#include "collector/lab/engine/run_input.h"

#include "model/base/text.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace gapline {
namespace {

constexpr int64_t kMostPipedBytes = int64_t{256} << 20;
constexpr int kFirstByteMs = 500;
constexpr int kMostSilentPolls = 100;
constexpr int kPipePollMs = 100;

[[noreturn]] void refusePipe(const std::string& cause)
{
    throw Error("cannot give each run the same input: the standard input is a pipe that {}. Save it in a file, and "
                "redirect that with <",
                cause);
}

FileDescriptor spool(int pipe, const Job& job)
{
    FileDescriptor file(memfd_create("gapline-input", MFD_CLOEXEC));
    std::array<char, 65536> block; // Filled by read.
    int64_t total = 0;
    for (int silentPolls = 0; silentPolls < kMostSilentPolls; ++silentPolls) {
        job.throwIfStopped();
        if (pollfd watched{pipe, POLLIN, 0}; poll(&watched, 1, kPipePollMs) <= 0)
            continue;
        const ssize_t size = read(pipe, block.data(), block.size());
        if (size == 0)
            return file;
        if (size < 0 || write(file.get(), block.data(), static_cast<size_t>(size)) != size)
            refusePipe(fmt::format("cannot be copied ({})", systemMessage()));
        if (total += size; total > kMostPipedBytes)
            refusePipe("holds more than " + formatBytes(kMostPipedBytes));
        silentPolls = 0;
    }
    refusePipe("has gone silent and does not end");
}

} // namespace

RunInput::RunInput(int descriptor, const Job& job)
{
    struct stat status {};
    const bool isOpen = fstat(descriptor, &status) == 0;
    if (isOpen && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) {
        // Job runners leave a pipe open that nothing ever writes to.
        if (pollfd watched{descriptor, POLLIN, 0}; poll(&watched, 1, kFirstByteMs) > 0)
            m_file = spool(descriptor, job);
        else
            m_silentPipe = descriptor;
    } else if (isOpen && !isatty(descriptor)) {
        m_file = FileDescriptor(fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
        m_start = lseek(descriptor, 0, SEEK_CUR);
    }
}

int RunInput::rewound() const
{
    lseek(m_file.get(), m_start, SEEK_SET);
    return m_file.get();
}

bool RunInput::isEmpty() const
{
    char first = 0;
    return read(rewound(), &first, 1) <= 0;
}

void RunInput::checkStillSilent() const
{
    if (int bytes = 0; ioctl(m_silentPipe, FIONREAD, &bytes) == 0 && bytes > 0)
        refusePipe("began to deliver only after the first run had started");
}

} // namespace gapline
