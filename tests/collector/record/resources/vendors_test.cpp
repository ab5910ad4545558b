// Drivers that cannot run here, as the fake driver plays them.

#include "collector/record/resources/binary_metadata.h"
#include "model/base/strings.h"
#include "tests/collector/record/resources/vendor_binaries.h"
#include "tests/collector/recording_test.h"

namespace gapline::test {
namespace {

std::string spillingAmdKernel()
{
    return amdCodeObject({{".vgpr_count", 24}, {".vgpr_spill_count", 41}, {".private_segment_fixed_size", 168}});
}

class Vendors : public RecordingTest {
protected:
    static Words program(const Words& arguments) { return Words{built("driver-scenarios")} + arguments; }

    void play(const std::string& script, const std::string& binary = "")
    {
        useFakeDriver(script);
        m_variables["GAPLINE_FAKE_FILE"] = m_folder.write("binary", binary);
    }

    /// The registers, spilled bytes and private bytes.
    std::string factsOn(const std::string& script, const std::string& binary = "")
    {
        play(script, binary);
        EXPECT_EQ(record(program({"released_program"}), {"--force", "--no-source"}).status, 0);
        return query("SELECT registers, spill_bytes, private_bytes FROM kernel_limits");
    }

    int64_t appliedCount(const std::string& remedy, const Words& arguments)
    {
        const Outcome changed = run(Words{gapline(), "try", "--everywhere", remedy} + program(arguments));
        EXPECT_EQ(changed.status, 0) << changed.err;
        m_traced = changed;
        return parseInteger(before(after(changed.err, "applied to "), " ")).value_or(-1);
    }
};

TEST_F(Vendors, RocmTellsRegistersAndItsBinarySpills)
{
    EXPECT_EQ(factsOn("amd"), "24||168");
    // Spills that went to other registers.
    EXPECT_EQ(factsOn("amd", amdCodeObject({{".vgpr_spill_count", 9}, {".private_segment_fixed_size", 0}})), "24|0|0");
    EXPECT_EQ(factsOn("amd", spillingAmdKernel()), "24|164|168");
    EXPECT_EQ(query("SELECT count(*) FROM api_calls WHERE name LIKE 'clGet%Info' OR name LIKE '%Extension%'"), "0");
    EXPECT_FALSE(has(readFile(trace()), "amdhsa"));
}

TEST_F(Vendors, AnotherVendorsRegistersAreReportedWithoutAnOccupancy)
{
    factsOn("amd", spillingAmdKernel());
    EXPECT_EQ(query("SELECT count(architecture) FROM kernel_limits"), "0");
    std::string json = run({gapline(), "report", "--json", trace()}).out;
    std::erase(json, ' ');
    EXPECT_TRUE(has(json, "\"registers\":24"));
    EXPECT_TRUE(has(json, "\"spill_bytes\":164"));
    EXPECT_TRUE(has(json, "\"occupancy\":null"));
}

TEST_F(Vendors, IntelsMemoryOfAThreadIsSharedOutAmongItsWorkItems)
{
    EXPECT_EQ(factsOn("intel-gpu"), "128|64|256");
    EXPECT_EQ(factsOn("intel-gpu", intelZebin("1.52", ", spill_size: 1024, private_size: 4096")), "256|64|256");
    EXPECT_EQ(factsOn("intel-gpu", intelZebin("1.52", "")), "256|0|0");
}

TEST_F(Vendors, APrivateArrayIsNoSpill)
{
    const auto with = [](const std::string& buffer) {
        return intelZebin("1.20", "", ", per_thread_memory_buffers: [{" + buffer + "}]");
    };
    EXPECT_EQ(factsOn("mesa"), "||256");
    EXPECT_EQ(factsOn("intel-gpu of-2022"), "||256");
    EXPECT_EQ(factsOn("intel-gpu of-2022", with("type: scratch, usage: single_space, size: 8192")), "256||");
    EXPECT_EQ(factsOn("intel-gpu of-2022", with("type: global, usage: private_space, size: 256, is_simt_thread: true")),
              "256|0|256");
}

TEST(BinaryMetadata, ADamagedBinaryHarmsNothing)
{
    for (const std::string& whole : {spillingAmdKernel(), intelZebin("1.52", ", spill_size: 1024")}) {
        EXPECT_EQ(kernelsOfBinary(whole).size(), 1U);
        for (size_t at = 0; at < whole.size(); ++at) {
            EXPECT_TRUE(kernelsOfBinary(whole.substr(0, at)).empty());
            EXPECT_LE(kernelsOfBinary(std::string(whole).replace(at, 1, "\xFF")).size(), 1U);
        }
    }
}

TEST_F(Vendors, OnRocmAProgramIsKeptUnlessItsBinaryHasVariables)
{
    play("amd", amdCodeObject({}));
    EXPECT_EQ(appliedCount("keep-program", {"rebuilds"}), 4);
    play("amd", amdCodeObject({}, {{".bss", SHT_NOBITS, SHF_ALLOC | SHF_WRITE, "four"}}));
    EXPECT_EQ(appliedCount("keep-program", {"rebuilds"}), 0);
    play("amd", "not ELF");
    EXPECT_EQ(appliedCount("keep-program", {"rebuilds"}), 0);
}

TEST_F(Vendors, AWaitStaysForABinaryThatMayPrint)
{
    const auto droppedWith = [&](const std::string& binary) {
        play("intel-gpu", binary);
        return appliedCount("drop-wait", {"from_binary", m_folder / "binary"});
    };
    EXPECT_EQ(droppedWith(intelZebin("1.20", "")), 5);
    EXPECT_EQ(droppedWith(intelZebin("1.20", "", ", payload_arguments: [{arg_type: printf_buffer}]")), 0);
    EXPECT_EQ(droppedWith(elfWith({{.name = "Intel(R) OpenCL Device Binary", .bytes = "tokens"}})), 0);
}

TEST_F(Vendors, OnlySettingsThatReachMemoryHideIt)
{
    play("intel-gpu");
    const std::map<std::string, bool> hides{{"0x41E5", false},    {"0x10025", false}, {"0x4202", false},
                                            {"0x4202 usm", true}, {"0x11B7", true},   {"0x7777", true}};
    for (const auto& [setting, isHidden] : hides) {
        ASSERT_EQ(record(program({"exec_info", setting}), {"--force"}).status, 0);
        EXPECT_EQ(number("SELECT max(reaches_unnamed) FROM commands"), isHidden) << setting;
        EXPECT_EQ(appliedCount("drop-wait", {"exec_info", setting}), isHidden ? 0 : 5) << setting;
    }
}

TEST_F(Vendors, AKeptKernelHasNoLocalMemoryOfItsEarlierLife)
{
    EXPECT_EQ(appliedCount("keep-kernel", {"local_arguments"}), 4);
    EXPECT_EQ(m_traced.out, run(program({"local_arguments"})).out);
}

} // namespace
} // namespace gapline::test
