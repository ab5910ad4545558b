#include "collector/lab/kernel/capture_file.h"
#include "tests/support/scratch.h"

#include <gtest/gtest.h>
#include <random>

namespace gapline::test {
namespace {

void expectWithinBounds(const CapturedLaunch& launch, size_t fileBytes)
{
    for (const MemoryBlock& block : launch.blocks) {
        ASSERT_LE(block.bytes, fileBytes);
        EXPECT_LE(std::max(block.beforeAt, block.afterAt), fileBytes - block.bytes);
    }
    for (const CapturedArgument& argument : launch.arguments) {
        if (!argument.hasBlock())
            continue;
        ASSERT_LT(argument.block, launch.blocks.size());
        EXPECT_LE(argument.offset + argument.bytes, launch.blocks[argument.block].bytes);
    }
    EXPECT_GT(itemsOf(launch.global), 0U);
}

TEST(DamagedCapture, IsRefusedAndNeverPointsOutsideItself)
{
    const std::string whole = readFile(source("fixtures/capture-1.capture"));
    const Scratch folder;
    std::mt19937 random(23);
    int openedCount = 0;
    for (int round = 0; round < 2000; ++round) {
        std::string bytes = whole;
        const size_t at = random() % bytes.size();
        if (round % 10 == 0)
            bytes.resize(at);
        else
            bytes[at] = static_cast<char>(bytes[at] ^ (1 + random() % 255));
        SCOPED_TRACE(round);
        // Some file systems flush a file that is written over, which is slow.
        std::filesystem::remove(folder / "k.capture");
        try {
            const CaptureFile file(folder.write("k.capture", bytes));
            ++openedCount;
            expectWithinBounds(file.launch(), bytes.size());
            EXPECT_THROW(file.verify({}), Error);
        } catch (const Error& error) {
            EXPECT_TRUE(std::string_view(error.what()).starts_with(folder / "k.capture")) << error.what();
        }
    }
    // Damage to contents shows only in the checksum, and damage to sizes at once. Both must have been met.
    EXPECT_GT(openedCount, 0);
    EXPECT_LT(openedCount, 1800);
}

} // namespace
} // namespace gapline::test
