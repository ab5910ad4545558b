#include "collector/inject/core/support.h"

#include <sys/mman.h>

namespace gapline::inject {
namespace {

constexpr size_t kBlockBytes = size_t{256} << 10;
constexpr size_t kAlignment = 16;

struct alignas(kAlignment) Block {
    std::atomic<size_t> used;
};

constinit std::atomic<Block*> g_block{nullptr};

} // namespace

void* allocateForever(size_t bytes)
{
    bytes = (bytes + kAlignment - 1) & ~(kAlignment - 1);
    while (true) {
        Block* block = g_block.load(std::memory_order_acquire);
        if (block) {
            const size_t offset = block->used.fetch_add(bytes, std::memory_order_relaxed);
            if (offset + bytes <= kBlockBytes)
                return reinterpret_cast<char*>(block) + offset;
        }
        const KeepErrno keep;
        void* memory = mmap(nullptr, kBlockBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (memory == MAP_FAILED)
            return nullptr;
        if (!g_block.compare_exchange_strong(block, new (memory) Block{sizeof(Block)}, std::memory_order_release))
            munmap(memory, kBlockBytes);
    }
}

} // namespace gapline::inject
