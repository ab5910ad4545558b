#include "collector/inject/tracer/host_memory.h"

#include "collector/inject/core/support.h"

#include "model/base/repeated_value.h"

#include <algorithm>
#include <sys/mman.h>
#include <unistd.h>

namespace gapline::inject::tracer {
namespace {

/// What the transfers from one stack were like. Two stacks that share an entry only change when each is looked at.
struct Looks {
    Relaxed<uint32_t> warmReads; ///< Since the last cold one.
    Relaxed<uint32_t> plainWrites;
    Relaxed<int64_t> paidOffNs; ///< When the last full reading will be a small share of the time since.
};

constinit std::array<Looks, 509> g_looks{};
constinit Relaxed<bool> g_hasDevicePointers;
constinit Relaxed<bool> g_hasUserEvents;

Looks& looksOf(const Command& command)
{
    return g_looks[static_cast<uint64_t>(command.call().record.stack) % g_looks.size()];
}

/// From a few windows that are spread over the range, so that the cost does not grow with it.
uint8_t coldPercentOf(uintptr_t address, size_t bytes)
{
    constexpr size_t kWindowCount = 4;
    constexpr size_t kWindowPages = 16;
    const auto pageBytes = static_cast<size_t>(sysconf(_SC_PAGESIZE));
    const uintptr_t firstPage = (address + pageBytes - 1) / pageBytes;
    const uintptr_t endPage = (address + bytes) / pageBytes;
    if (endPage < firstPage + kWindowCount)
        return 0;
    const size_t stridePages = (endPage - firstPage) / kWindowCount;
    const size_t pageCount = std::min(stridePages, kWindowPages);
    size_t coldCount = 0;
    for (size_t window = 0; window < kWindowCount; ++window) {
        const uintptr_t page = firstPage + window * stridePages + (stridePages - pageCount) / 2;
        std::array<unsigned char, kWindowPages> states{};
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it is the program's pointer, rounded.
        if (mincore(reinterpret_cast<void*>(page * pageBytes), pageCount * pageBytes, states.data()) != 0)
            return 0;
        for (size_t i = 0; i < pageCount; ++i)
            coldCount += !(states[i] & 1);
    }
    return static_cast<uint8_t>(100 * coldCount / (kWindowCount * pageCount));
}

/// From its first, middle and last bytes. The hash stays in the process.
void noteChange(Command& command, Handle& buffer, std::string_view data)
{
    constexpr size_t kPlaceBytes = 32;
    uint64_t hash = 0;
    for (const size_t offset : {size_t{0}, data.size() / 2, data.size() - kPlaceBytes}) {
        std::array<uint64_t, kPlaceBytes / sizeof(uint64_t)> words{};
        std::memcpy(words.data(), data.data() + offset, kPlaceBytes);
        for (const uint64_t word : words)
            hash = mix(hash, word);
    }
    if (buffer.codeHash.get() != static_cast<uint32_t>(hash))
        command.record.flags |= wire::CommandRecord::DataChanged;
    buffer.codeHash.set(static_cast<uint32_t>(hash));
}

void notePattern(Command& command, std::string_view data)
{
    const size_t valueBytes = seeminglyRepeatedBytes(data);
    if (valueBytes == 0)
        return;
    // Reading it all takes about as long as the transfer. So that is done the 1st, 2nd, 4th... time, and in between for
    // 1% of the time.
    constexpr int64_t kTimeForEachRead = 100;
    Looks& looks = looksOf(command);
    const int64_t startNs = command.call().record.endNs;
    const bool readsAll = std::has_single_bit(looks.plainWrites.add(1)) || startNs > looks.paidOffNs.get();
    if (!readsAll || repeatsEvery(valueBytes, data))
        command.record.patternBytes = static_cast<uint8_t>(valueBytes);
    if (!readsAll)
        return;
    command.record.flags |= wire::CommandRecord::AllRead;
    looks.paidOffNs.set(startNs + kTimeForEachRead * (wire::nowNs() - startNs));
    command.call().chargeTracer(wire::TracerWork::LookAtMemory);
}

} // namespace

void noteColdShare(Command& command, const void* host, size_t bytes)
{
    // A place whose memory is warm soon costs no system call, but for one read in so many.
    constexpr uint32_t kWarmReadsPerLook = 64;
    constexpr uint32_t kFirstLooks = 2;
    if (command.call().isSilent())
        return;
    Relaxed<uint32_t>& warmReads = looksOf(command).warmReads;
    if (warmReads.get() < kFirstLooks || warmReads.get() % kWarmReadsPerLook == 0) {
        const KeepErrno keep;
        const int64_t startNs = wire::nowNs();
        command.record.coldPercent = coldPercentOf(addressOf(host), bytes);
        emitTracerSpan(wire::TracerWork::LookAtMemory, startNs);
    }
    warmReads.set(command.record.coldPercent != 0 ? 0 : warmReads.get() + 1);
}

void noteSource(Command& command, cl_mem buffer, const void* host, size_t bytes)
{
    const bool mayBeUnready = g_hasUserEvents.get() && !(command.record.flags & wire::CommandRecord::Blocking);
    if (mayBeUnready || g_hasDevicePointers.get())
        return;
    const std::string_view data(static_cast<const char*>(host), bytes);
    if (Handle* handle = findHandle(buffer))
        noteChange(command, *handle, data);
    notePattern(command, data);
}

void noteDevicePointer()
{
    g_hasDevicePointers.set(true);
}

void noteUserEventInUse()
{
    g_hasUserEvents.set(true);
}

} // namespace gapline::inject::tracer
