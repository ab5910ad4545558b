#pragma once

#include "tests/collector/recording_test.h"

namespace gapline::test {

/// For the tests of `try` and `compare --commands`.
class ProofTest : public RecordingTest {
protected:
    /// A value of the last JSON output, as JSON.
    std::string at(const char* pointer) const;

    /// Runs `compare --commands` for one pair, after `m_prefix`. Its outcome is then the last.
    void compare(const std::string& before, const std::string& after, const Words& options = {});

    bool hasSandbox() const;
    /// Whether this test has started such a process.
    bool isRunning(const std::string& name) const;
    void expectNothingLeft() const;

    Words m_prefix;
};

#define SKIP_WITHOUT_SANDBOX()                                                                                         \
    if (!hasSandbox())                                                                                                 \
    GTEST_SKIP() << "this system allows no sandbox"

} // namespace gapline::test
