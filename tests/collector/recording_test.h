#pragma once

#include "tests/support/child.h"

#include "tests/support/expectations.h"

namespace gapline::test {

/// Runs the real `gapline` on real programs, in a scratch folder, on the machine's first OpenCL device.
class RecordingTest : public testing::Test {
protected:
    static constexpr int kUnsupported = 77;

    RecordingTest();

    static std::string gapline() { return built("../bin/gapline"); }
    static Words scenario(const Words& arguments) { return Words{built("scenarios")} + arguments; }
    static Words recording(const Words& command, const Words& options = {});

    /// Under qemu-user, whose processes are not quite the kernel's.
    static bool isEmulated() { return getenv("GAPLINE_EMULATED") != nullptr; }

    /// Makes later runs use the fake driver with this script.
    void useFakeDriver(const std::string& script = "");

    /// Makes the tuner of later runs see the times of tests/fakes/group_clock.cpp.
    void useGroupClock();

    Outcome run(const Words& command) const;
    Outcome record(const Words& command, const Words& options = {}) const { return run(recording(command, options)); }

    /// Records a command, and expects it to succeed and to print what it prints untraced. False if the driver lacks
    /// what it needs.
    bool recordSameAsBare(const Words& command);

    std::string trace() const { return m_folder / "t.gapline"; }
    std::string query(const std::string& sql) const { return queryFile(trace(), sql); }
    int64_t number(const std::string& sql) const { return std::stoll(query(sql)); }
    int64_t callsOf(const std::string& function) const;
    /// Without the one that every trace has on a driver that gives no times.
    std::string warningCodes() const;
    /// Whether the driver times commands, as a program finds out untraced.
    bool givesTimes() const;

    /// Every command lies between its enqueue and its wait.
    void expectCausal() const;
    /// That, and the trace is complete with all four stamps on every command but markers and barriers.
    void expectWhole() const;

    Scratch m_folder;
    Scratch m_temporary; ///< The recorder's TMPDIR.
    Variables m_variables;
    Outcome m_traced;
    mutable std::map<Variables, bool> m_givesTimes;
};

#define SKIP_WITHOUT_OUT_OF_ORDER()                                                                                    \
    if (run(scenario({"out_of_order"})).status == kUnsupported)                                                        \
    GTEST_SKIP() << "this driver has no out-of-order queues"

#define SKIP_WITHOUT_TIMES()                                                                                           \
    if (!givesTimes())                                                                                                 \
    GTEST_SKIP() << "this driver does not time commands"

} // namespace gapline::test
