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

    /// Makes later runs use the fake driver with this script.
    void useFakeDriver(const std::string& script = "");

    Outcome run(const Words& command) const;
    Outcome record(const Words& command, const Words& options = {}) const { return run(recording(command, options)); }

    /// Records a command, and expects it to succeed and to print what it prints untraced. False if the driver lacks
    /// what it needs.
    bool recordSameAsBare(const Words& command);

    std::string trace() const { return m_folder / "t.gapline"; }
    std::string query(const std::string& sql) const { return queryFile(trace(), sql); }
    int64_t number(const std::string& sql) const { return std::stoll(query(sql)); }
    int64_t callsOf(const std::string& function) const;
    std::string warningCodes() const { return query("SELECT group_concat(code, ' ') FROM warnings"); }

    /// Every command lies between its enqueue and its wait.
    void expectCausal() const;
    /// That, and the trace is complete with all four stamps on every command but markers and barriers.
    void expectWhole() const;

    Scratch m_folder;
    Scratch m_temporary; ///< The recorder's TMPDIR.
    Variables m_variables;
    Outcome m_traced;
};

} // namespace gapline::test
