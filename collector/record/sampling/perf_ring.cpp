#include "collector/record/sampling/perf_ring.h"

#include <atomic>
#include <cstring>
#include <fstream>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>

namespace gapline {
namespace {

/// Each sample copies this much of the top of the stack. The frames beyond it are lost.
constexpr uint32_t kCopiedStackBytes = 32 << 10;
constexpr size_t kMostRingBytes = 512 << 10;
constexpr size_t kLeastRingBytes = 64 << 10;

/// The fixed start of a sample, as the attributes below ask for it. Registers come in the order of perf's numbers.
struct PerfSample {
    perf_event_header header;
    uint64_t timeNs;
    uint64_t abi;
    uint64_t framePointer;
#ifdef __aarch64__
    static constexpr uint64_t kRegisters = uint64_t{0xF} << 29;
    uint64_t link;
#else
    static constexpr uint64_t kRegisters = uint64_t{0x7} << 6;
    static constexpr std::optional<uint64_t> link{};
#endif
    uint64_t sp;
    uint64_t pc;
    uint64_t stackBytes;
};

FileDescriptor openClock(pid_t tid, int64_t periodNs, bool withKernel)
{
    perf_event_attr attributes{};
    attributes.size = sizeof attributes;
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.config = PERF_COUNT_SW_CPU_CLOCK;
    attributes.sample_period = static_cast<uint64_t>(periodNs);
    attributes.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes.sample_regs_user = PerfSample::kRegisters;
    attributes.sample_stack_user = kCopiedStackBytes;
    attributes.exclude_kernel = !withKernel;
    attributes.exclude_hv = true;
    attributes.use_clockid = true;
    attributes.clockid = CLOCK_MONOTONIC;
    return FileDescriptor(
        static_cast<int>(syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

} // namespace

PerfRing::PerfRing(pid_t tid, int64_t periodNs)
{
    FileDescriptor event = openClock(tid, periodNs, true);
    if (!event) {
        m_seesKernel = false;
        event = openClock(tid, periodNs, false);
    }
    m_error = errno;
    // The ring is locked memory, of which a user has little. The mapping keeps the event open.
    for (size_t bytes = kMostRingBytes; event && !m_memory && bytes >= kLeastRingBytes; bytes /= 2) {
        m_bytes = bytes + static_cast<size_t>(getpagesize());
        void* memory = mmap(nullptr, m_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
        m_memory = memory != MAP_FAILED ? memory : nullptr;
        m_error = ENOMEM;
    }
}

PerfRing::~PerfRing()
{
    if (m_memory)
        munmap(m_memory, m_bytes);
}

void PerfRing::drain(const std::function<void(const Sample&)>& visit)
{
    if (!m_memory)
        return;
    auto& control = *static_cast<perf_event_mmap_page*>(m_memory);
    const std::string_view ring(static_cast<const char*>(m_memory) + control.data_offset, control.data_size);
    const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
    for (uint64_t tail = control.data_tail; tail < head;) {
        PerfSample fixed{};
        memcpy(&fixed.header, ring.data() + tail % ring.size(), sizeof fixed.header);
        std::string_view record = ring.substr(tail % ring.size(), fixed.header.size);
        if (record.size() < fixed.header.size)
            record = m_joined.assign(record).append(ring.substr(0, fixed.header.size - record.size()));
        tail += std::max<size_t>(fixed.header.size, sizeof fixed.header);

        uint64_t usedBytes = 0;
        if (fixed.header.type != PERF_RECORD_SAMPLE || record.size() < sizeof fixed + sizeof usedBytes)
            continue;
        memcpy(&fixed, record.data(), sizeof fixed);
        memcpy(&usedBytes, record.data() + record.size() - sizeof usedBytes, sizeof usedBytes);
        if (fixed.abi == PERF_SAMPLE_REGS_ABI_64)
            visit({static_cast<int64_t>(fixed.timeNs),
                   (fixed.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
                   {fixed.pc, fixed.sp, fixed.framePointer, fixed.link},
                   record.substr(sizeof fixed, usedBytes)});
    }
    std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
}

std::string PerfRing::explain(int error)
{
    constexpr int kMostThatAllows = 2;
    if (error == ENOMEM)
        return "Native code was not sampled on every thread, for lack of locked memory. Raise `ulimit -l`.";
    if (error == EMFILE || error == ENFILE)
        return "Native code was not sampled on every thread, for lack of open files. Raise `ulimit -Hn`.";
    int level = 0;
    std::ifstream("/proc/sys/kernel/perf_event_paranoid") >> level;
    if (level > kMostThatAllows || error == EACCES)
        return "Native code was not sampled, because this system refuses perf events. To allow them: sudo sysctl "
               "kernel.perf_event_paranoid=2";
    return fmt::format("Native code was not sampled, because perf_event_open failed: {}. It needs "
                       "kernel.perf_event_paranoid at 2 or less, and in a container --cap-add PERFMON.",
                       systemMessage(error));
}

} // namespace gapline
