// The DWARF rules for one step of unwinding, from a real x86-64 binary and stacks that are made up.

#include "collector/record/sampling/frame_rules.h"

#include "tests/collector/record/sampling/symbol_addresses.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

class DwarfRules : public testing::Test {
protected:
    using Step = FrameRules::Step;

    static constexpr uint64_t kSp = 0x7000;
    static constexpr uint64_t kCallerPc = 0x401234;
    static constexpr uint64_t kCallerFp = 0x9000;

    void SetUp() override
    {
#ifndef __x86_64__
        GTEST_SKIP() << "the binary is built with this machine's assembler";
#endif
        const Outcome assembled =
            Child({"cc", "-shared", "-nostdlib", "-o", "frames.so", source("targets/frames_x86.s")}, m_folder.path())
                .finish();
        ASSERT_EQ(assembled.status, 0) << assembled.err;
        m_labels = symbolAddressesOf(m_folder / "frames.so");
        m_rules.emplace(m_folder / "frames.so");
    }

    /// Steps from a label, with these words on the stack from `kSp` up. Nothing else can be read.
    Step stepFrom(const std::string& label, const std::vector<uint64_t>& stack,
                  std::optional<uint64_t> framePointer = std::nullopt)
    {
        m_registers = {.pc = m_labels.at(label), .sp = kSp, .framePointer = framePointer};
        return m_rules->step(m_registers.pc, m_registers, [&](uint64_t address) -> std::optional<uint64_t> {
            const uint64_t word = (address - kSp) / sizeof(uint64_t);
            if (word >= stack.size())
                return std::nullopt;
            return stack[word];
        });
    }

    void expectCaller(uint64_t sp, std::optional<uint64_t> framePointer) const
    {
        EXPECT_EQ(m_registers.pc, kCallerPc);
        EXPECT_EQ(m_registers.sp, sp);
        EXPECT_EQ(m_registers.framePointer, framePointer);
    }

    Scratch m_folder;
    SymbolAddresses m_labels;
    std::optional<FrameRules> m_rules;
    Registers m_registers;
};

TEST_F(DwarfRules, ALeafPassesTheFramePointerOnWhetherItIsKnownOrNot)
{
    EXPECT_EQ(stepFrom("leaf", {kCallerPc}, kCallerFp), Step::Caller);
    expectCaller(kSp + 8, kCallerFp);
    EXPECT_EQ(stepFrom("leaf", {kCallerPc}), Step::Caller);
    expectCaller(kSp + 8, std::nullopt);
}

TEST_F(DwarfRules, AFrameWithoutAFramePointerRestoresItsCallers)
{
    EXPECT_EQ(stepFrom("bodyWithoutFramePointer", {1, 2, kCallerFp, kCallerPc}), Step::Caller);
    expectCaller(kSp + 32, kCallerFp);
}

TEST_F(DwarfRules, AFrameWithAFramePointerAsksForIt)
{
    const std::vector<uint64_t> stack{1, 2, 3, kCallerFp, kCallerPc};
    EXPECT_EQ(stepFrom("bodyWithFramePointer", stack), Step::NeedsFramePointer);
    EXPECT_EQ(m_registers.sp, kSp);
    EXPECT_EQ(stepFrom("bodyWithFramePointer", stack, kSp + 24), Step::Caller);
    expectCaller(kSp + 40, kCallerFp);
}

TEST_F(DwarfRules, AnEpilogueDoesNotReadASlotThatItHasPopped)
{
    EXPECT_EQ(stepFrom("epilogue", {kCallerPc}, kCallerFp), Step::Caller);
    expectCaller(kSp + 8, kCallerFp);
}

TEST_F(DwarfRules, ARealignedFrameHasItsAddressOnTheStack)
{
    EXPECT_EQ(stepFrom("realigned", {kSp + 40, kCallerFp, 1, 2, kCallerPc}, kSp + 8), Step::Caller);
    expectCaller(kSp + 40, kCallerFp);
}

TEST_F(DwarfRules, AnEntryOfTheLinkersTableGrowsWithItsPush)
{
    EXPECT_EQ(stepFrom("linkerTable", {kCallerPc}), Step::Caller);
    expectCaller(kSp + 8, std::nullopt);
    EXPECT_EQ(stepFrom("linkerTableAfterPush", {1, kCallerPc}), Step::Caller);
    expectCaller(kSp + 16, std::nullopt);
}

TEST_F(DwarfRules, ASignalFrameLeadsToTheInterruptedCode)
{
    constexpr uint64_t kInterruptedSp = 0x8800;
    EXPECT_EQ(stepFrom("signalReturn", {1, kInterruptedSp, kCallerPc, kCallerFp}), Step::Caller);
    expectCaller(kInterruptedSp, kCallerFp);
}

TEST_F(DwarfRules, AFramePointerThatMovedToAnotherRegisterIsLost)
{
    EXPECT_EQ(stepFrom("framePointerInOtherRegister", {kCallerPc}, 1), Step::Caller);
    expectCaller(kSp + 8, std::nullopt);
}

TEST_F(DwarfRules, AStackEndsWhereTheReturnAddressIsUndefinedOrZero)
{
    EXPECT_EQ(stepFrom("threadStart", {kCallerPc}), Step::Outermost);
    EXPECT_EQ(stepFrom("leaf", {0}), Step::Outermost);
}

TEST_F(DwarfRules, NoCallerIsGuessed)
{
    for (const char* label :
         {"frameInOtherRegister", "returnAddressInRegister", "unusualOperation", "deepExpression", "withoutRule"})
        EXPECT_EQ(stepFrom(label, {kCallerPc, kCallerPc}, kSp), Step::Unknown) << label;
    EXPECT_EQ(stepFrom("bodyWithoutFramePointer", {1, 2}), Step::Unknown) << "the stack's copy ends too early";

    for (const std::string& path : {m_folder / "missing", m_folder.write("text", "no binary")}) {
        m_rules.emplace(path);
        EXPECT_EQ(stepFrom("leaf", {kCallerPc}), Step::Unknown) << path;
    }
}

} // namespace
} // namespace gapline::test
