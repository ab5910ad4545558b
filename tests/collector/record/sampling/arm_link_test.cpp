// The stack of a sleeping arm64 thread, from a real arm64 binary that is mapped here and a stack that is made up.

#include "tests/collector/recording_test.h"

#include "collector/record/sampling/unwinder.h"
#include "tests/collector/record/sampling/symbol_addresses.h"

#include <sys/mman.h>

namespace gapline::test {
namespace {

class ArmSleep : public RecordingTest {
protected:
    void SetUp() override
    {
        const std::string path = m_folder / "arm.so";
        if (run({"clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-shared", "-nostdlib", "-o", path,
                 "-Wl,--eh-frame-hdr,--no-rosegment", source("targets/arm_sleep.s")})
                .status != 0)
            GTEST_SKIP() << "it takes Clang and LLD to build the binary";
        m_symbols = symbolAddressesOf(path);
        const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
        m_code = mmap(nullptr, kCodeBytes, PROT_READ | PROT_EXEC, MAP_PRIVATE, file.get(), 0);
        if (m_code == MAP_FAILED)
            GTEST_SKIP() << "the temporary folder allows no code";
    }

    void TearDown() override { munmap(m_code, kCodeBytes); }

    /// The frames of a thread that sleeps in `leaf`, with this address in the second word of its stack.
    std::vector<uint64_t> framesWith(const std::string& label, uint64_t signature = 0)
    {
        const auto base = reinterpret_cast<uint64_t>(m_code);
        const std::array<uint64_t, 8> stack{0, (base + m_symbols.at(label)) | signature};
        RuleBook rules;
        RemoteMemory memory(getpid());
        const Registers registers{.pc = base + m_symbols.at("asleep"), .sp = 0x10000};
        const SampledStack found = Unwinder(getpid(), rules, memory)
                                       .unwind(registers, {reinterpret_cast<const char*>(stack.data()), sizeof stack});
        std::vector<uint64_t> offsets;
        offsets.reserve(found.native.size());
        for (const SampledStack::Native& frame : found.native)
            offsets.push_back(frame.offset);
        return offsets;
    }

    static constexpr size_t kCodeBytes = 4096;
    void* m_code = MAP_FAILED;
    SymbolAddresses m_symbols;
};

TEST_F(ArmSleep, TheCallerOfALeafIsFoundWithoutX30)
{
    const std::vector expected{m_symbols["asleep"], m_symbols["afterLeaf"] - 1, m_symbols["afterCallsLeaf"] - 1};
    EXPECT_EQ(framesWith("afterCallsLeaf"), expected);
    EXPECT_EQ(framesWith("afterCallsLeaf", uint64_t{0x2B} << 48), expected);
}

TEST_F(ArmSleep, ACallerThatIsNotCertainIsLeftOut)
{
    for (const char* label : {"afterCallsLeafTwice", "afterCallsOther", "afterSavesAtTop", "afterLeaf", "asleep"})
        EXPECT_EQ(framesWith(label), std::vector{m_symbols["asleep"]}) << label;
}

} // namespace
} // namespace gapline::test
