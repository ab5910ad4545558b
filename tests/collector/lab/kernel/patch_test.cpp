// Patches, as the real `patch` applies them.

#include "collector/lab/kernel/search/drafts.h"
#include "collector/lab/kernel/search/patch.h"
#include "collector/lab/kernel/search/unified_diff.h"
#include "collector/lab/kernel/source_origins.h"
#include "tests/collector/recording_test.h"

#include <random>

namespace gapline::test {
namespace {

const std::string kHelper = "/* What several kernels need. */\nfloat twice(float x)\n{\n    return 2 * x;\n}\n";
const std::string kKernel =
    "kernel void k(global float* out, global float* in)\n{\n    out[get_global_id(0)] = twice(in[0]);\n}\n";

std::string withRestrict(std::string text)
{
    return text.insert(text.find("in)"), "restrict ").insert(text.find("out,"), "restrict ");
}

std::string withReturns(std::string text)
{
    for (size_t at = 0; (at = text.find('\n', at)) != std::string::npos; at += 2)
        text.insert(at, "\r");
    return text;
}

class Patches : public RecordingTest {
protected:
    /// Of `restrict`, for a program that builds this source in this folder.
    KernelPatch patchOf(const std::string& source, const std::string& folder = ".") const
    {
        CapturedLaunch launch{.kernel = "k", .program = {.source = source, .folder = m_folder / folder}, .global = {8}};
        launch.arguments.resize(2, {.kind = CapturedArgument::Kind::Buffer});
        launch.origins = findOrigins(source, {m_folder / "."});
        launch.facts.emplace();
        CodeReader reader(Environment::inherited());
        Drafts drafts({launch, std::make_shared<const KernelCode>(reader.read(launch).code.value())}, false, reader);
        return patchFor(drafts.original(), *drafts.find({{RewriteKind::Restrict, 0}}), launch.program.folder);
    }

    void apply(const std::string& diff) const
    {
        const Outcome outcome = run({"patch", "-p1", "--fuzz=0", "-i", m_folder.write("p.diff", diff)});
        ASSERT_EQ(outcome.status, 0) << outcome.out << diff;
    }
};

TEST_F(Patches, ADiffTurnsAnyTextIntoAnyOther)
{
    std::mt19937 random(1);
    const auto makeLines = [&](uint32_t most) {
        std::string text;
        for (uint64_t count = random() % most; count > 0; --count)
            text += std::array{"a\n", "b\n", "\n", "-- c\n", "d\r\n", "\te\n"}[random() % 6];
        return text;
    };
    for (int round = 0; round < 40; ++round) {
        const std::string middle = makeLines(20);
        const std::string before = "first\n" + makeLines(4) + middle + makeLines(4) + (round % 2 == 0 ? "end" : "");
        const std::string after = makeLines(4) + middle + makeLines(4) + (round % 3 == 0 ? "end" : "last\n");
        m_folder.write("a file.cl", before);
        apply(unifiedDiff("a file.cl", before, after));
        ASSERT_EQ(readFile(m_folder / "a file.cl"), after) << round;
    }
    EXPECT_EQ(unifiedDiff("a.cl", "same\n", "same\n"), "");
}

TEST_F(Patches, OfJoinedFilesOnlyTheOneWithTheKernelChangesAndItKeepsItsLineBreaks)
{
    m_folder.write("helper.cl", kHelper);
    m_folder.write("kernel.cl", withReturns(kKernel));
    const KernelPatch patch = patchOf("#define MADE_UP 1\n" + kHelper + kKernel);
    EXPECT_FALSE(has(patch.diff, "helper.cl"));
    apply(patch.diff);
    EXPECT_EQ(readFile(m_folder / "kernel.cl"), withReturns(withRestrict(kKernel)));
}

TEST_F(Patches, AHeaderIsPatchedFromAFolderThatHoldsIt)
{
    std::filesystem::create_directory(m_folder / "run");
    m_folder.write("kernel.h", kHelper + kKernel);
    const KernelPatch patch = patchOf("#include \"../kernel.h\"\n", "run");
    EXPECT_TRUE(std::filesystem::equivalent(m_folder / ".", std::filesystem::path(patch.folder)));
    EXPECT_EQ(patch.capturedName, "");
    apply(patch.diff);
    EXPECT_EQ(readFile(m_folder / "kernel.h"), kHelper + withRestrict(kKernel));
}

TEST_F(Patches, AGeneratedSourceGetsAPatchAgainstItsCapturedText)
{
    m_folder.write("helper.cl", kHelper);
    const KernelPatch patch = patchOf(kHelper + kKernel);
    ASSERT_EQ(patch.capturedName, "k.captured.cl");
    m_folder.write(patch.capturedName, patch.capturedText);
    EXPECT_EQ(patchOf(kHelper + kKernel).capturedName, "k.captured.cl") << "that file is not the user's";
    apply(patch.diff);
    EXPECT_EQ(readFile(m_folder / "k.captured.cl"), kHelper + withRestrict(kKernel));
}

TEST_F(Patches, ASecondFileWithTheSameTextIsNamed)
{
    m_folder.write("a.cl", kHelper + kKernel);
    m_folder.write("b.cl", kHelper + kKernel);
    const KernelPatch patch = patchOf(kHelper + kKernel);
    EXPECT_TRUE(patch.diff.starts_with("--- a/a.cl\n"));
    EXPECT_TRUE(patch.copyPath.ends_with("/b.cl"));
}

} // namespace
} // namespace gapline::test
