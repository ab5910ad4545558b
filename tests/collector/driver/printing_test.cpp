#include "collector/driver/printing.h"

#include "collector/driver/source_printing.h"
#include "collector/wire/bytes.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"

namespace gapline::test {
namespace {

class SourcePrinting : public testing::Test {
protected:
    bool mayPrint(const std::string& source, const std::string& options = "") const
    {
        return sourceMayPrint({source, options, m_folder.path()});
    }

    Scratch m_folder;
};

TEST_F(SourcePrinting, OnlyTheFunctionCounts)
{
    EXPECT_TRUE(mayPrint(R"(kernel void k() { printf("a"); })"));
    EXPECT_TRUE(mayPrint("kernel void k() { pri\\\nntf(\"a\"); }"));
    EXPECT_TRUE(mayPrint(R"(kernel void k() { char c = '"'; printf("//"); })"));
    EXPECT_FALSE(mayPrint("// printf\nkernel void k() { /* printf */ no_printf(\"printf\"); }"));
}

TEST_F(SourcePrinting, AMacroCountsIfItIsUsed)
{
    const std::string macros = "#define LOG(x) SAY(x)\n#define SAY printf\n";
    EXPECT_TRUE(mayPrint(macros + "kernel void k() { LOG(\"a\"); }"));
    EXPECT_FALSE(mayPrint(macros + "kernel void k() {}"));
    EXPECT_TRUE(mayPrint("kernel void k() { SAY(\"a\"); }", "-DA=1 -DSAY=\"printf\""));
    EXPECT_TRUE(mayPrint("#define JOIN(a, b) a##b\nkernel void k() { JOIN(print, f)(\"a\"); }"));
    EXPECT_TRUE(mayPrint(macros + "#define JOIN(a, b) a##b\nkernel void k() { JOIN(L, OG)(\"a\"); }"));
}

TEST_F(SourcePrinting, ABranchCountsUnlessNothingDefinesItsMacro)
{
    const std::string debug = "#ifdef DEBUG\n#if 1\n#endif\nprintf(\"a\");\n#endif\n";
    EXPECT_FALSE(mayPrint(debug));
    EXPECT_TRUE(mayPrint(debug, "-DDEBUG"));
    EXPECT_TRUE(mayPrint("#if defined(LOUD)\n#define DEBUG\n#endif\n" + debug, "-D LOUD"));
    EXPECT_TRUE(mayPrint("#if 0\n#else\nprintf(\"a\");\n#endif"));
    EXPECT_TRUE(mayPrint("#ifndef QUIET\nprintf(\"a\");\n#endif"));
    EXPECT_TRUE(mayPrint("#ifdef cl_khr_fp64\nprintf(\"a\");\n#endif"));
}

TEST_F(SourcePrinting, HeadersAreRead)
{
    std::filesystem::create_directory(m_folder / "my headers");
    m_folder.write("my headers/outer.h", "#include \"inner.h\"\n#include \"outer.h\"\n");
    m_folder.write("my headers/inner.h", "#define LOG printf\n");
    EXPECT_TRUE(mayPrint("\xEF\xBB\xBF#include <outer.h>\nLOG(\"a\");", "-I \"my headers\""));
    EXPECT_FALSE(mayPrint("\xEF\xBB\xBF#include <outer.h>\nkernel void k() {}", "-I \"my headers\""));
    EXPECT_TRUE(mayPrint("LOG(\"a\");", "-include \"my headers/inner.h\""));
}

TEST_F(SourcePrinting, CodeThatIsNotKnownMayPrint)
{
    m_folder.write("plain.h", "#define N 4\n");
    const std::string source = "#include \"plain.h\"\n";
    EXPECT_FALSE(mayPrint(source));
    EXPECT_TRUE(sourceMayPrint({.source = source, .folder = m_folder.path(), .unixNs = 1})) << "it changed since";
    EXPECT_TRUE(mayPrint("#include \"gone.h\"\n"));
    EXPECT_TRUE(mayPrint("#include NAME\n", "-DNAME=<plain.h>"));
    EXPECT_TRUE(mayPrint(""));
}

TEST(IlPrinting, SpirvPrintsByAnExtendedInstruction)
{
    const auto mayPrintWith = [](uint32_t instruction) {
        const std::vector<uint32_t> words{0x07230203, 0x10000, 0, 9, 0, 6U << 16 | 12, 1, 2, 3, instruction, 184};
        return ilMayPrint(bytesOf(words.data(), words.size()));
    };
    EXPECT_TRUE(mayPrintWith(184));
    EXPECT_FALSE(mayPrintWith(61));
    EXPECT_TRUE(ilMayPrint("another kind of IL"));
}

} // namespace
} // namespace gapline::test
