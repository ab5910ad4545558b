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

std::string captureFixture(uint64_t version)
{
    return source(fmt::format("fixtures/capture-{}.capture", version));
}

TEST(ReleasedCapture, EachVersionHasAFixtureThatOpensWhole)
{
    for (uint64_t version = 1; version <= kCaptureVersion; ++version) {
        const std::string path = captureFixture(version);
        ASSERT_TRUE(readFile(path).starts_with(std::string(kCaptureMagic) + archive::pack(version)))
            << path << " must be a capture of version " << version;
        EXPECT_NO_THROW(CaptureFile(path).verify({}));
    }
}

TEST(ReleasedCapture, VersionTwoHasItsHeaderOriginAndFacts)
{
    const CaptureFile file(captureFixture(2));
    const CapturedLaunch& launch = file.launch();
    EXPECT_EQ(launch.kernel, "sum_rows");
    EXPECT_EQ(launch.global, WorkSize{16});
    EXPECT_EQ(launch.identity, "index:0:rusticl");
    EXPECT_EQ(launch.hostFlags, (std::vector<uint64_t>{0, 0}));
    ASSERT_EQ(launch.headers.size(), 1U);
    EXPECT_EQ(launch.headers[0].path, "/usr/src/gapline/weights.h");
    EXPECT_EQ(launch.headers[0].text, "#define DAMPING 0.5f\n");
    ASSERT_EQ(launch.origins.size(), 1U);
    EXPECT_EQ(launch.origins[0].path, "/usr/src/gapline/rows.cl");
    EXPECT_EQ(launch.origins[0].lineCount, 9U);

    const RunFacts facts = launch.facts.value_or(RunFacts{});
    EXPECT_EQ(facts.launches, 3U);
    EXPECT_TRUE(facts.varying.empty());
    EXPECT_TRUE(facts.overlaps.empty());
    EXPECT_TRUE(facts.hasOneGroupSize);
}

TEST(DamagedCapture, IsRefusedAndNeverPointsOutsideItself)
{
    const std::string whole = readFile(captureFixture(1));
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

TEST(DamagedCapture, IsRefusedIfItsFactsOrFilesMakeNoSenseThoughItsChecksumIsRight)
{
    const Scratch folder;
    const CapturedLaunch sound{.global = {8},
                               .arguments = {{}, {}},
                               .sizes = {{{8}, 3}, {{0}, 1}},
                               .headers = {{"/a/k.h"}},
                               .origins = {{1, 4, "/a/k.cl", 1}},
                               .facts = RunFacts{.launches = 4, .varying = {1}, .overlaps = {{0, 1}}}};
    const auto open = [&](const CapturedLaunch& launch) {
        const std::string path = folder.write("k.capture", std::string(kCaptureMagic) + archive::pack(kCaptureVersion));
        sealCapture(path, kCaptureHeaderBytes, launch);
        CaptureFile(path).verify({});
    };
    EXPECT_NO_THROW(open(sound));

    std::array<CapturedLaunch, 7> damaged;
    damaged.fill(sound);
    damaged[0].facts->varying = {2};
    damaged[1].facts->overlaps = {{0, 2}};
    damaged[2].sizes[0].launches = UINT64_MAX;
    damaged[3].sizes[0].global = {1, 1, 1, 1};
    damaged[4].origins[0].firstLine = 0;
    damaged[5].origins[0].path = "k.cl";
    damaged[6].headers[0].path.clear();
    for (size_t i = 0; i < damaged.size(); ++i)
        EXPECT_THROW(open(damaged[i]), Error) << i;
}

} // namespace
} // namespace gapline::test
