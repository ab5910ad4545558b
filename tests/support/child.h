#pragma once

#include "collector/wire/file_descriptor.h"
#include "tests/support/scratch.h"

#include <functional>
#include <map>
#include <optional>
#include <vector>

namespace gapline::test {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

struct Outcome {
    int status = -1;
    std::string out;
    std::string err;
    int64_t peakKibibytes = 0;
};

/// A real process in a session of its own. Whatever is left of that session's group is killed with it.
class Child {
public:
    Child(const Words& command, const std::filesystem::path& folder, const Variables& variables = {});
    Child(const Child&) = delete;
    Child& operator=(const Child&) = delete;
    ~Child();

    pid_t pid() const { return m_pid; }
    std::string out() const { return readFile(m_streams / "out"); }
    std::string err() const { return readFile(m_streams / "err"); }

    /// Writes to its input and closes that.
    void send(const std::string& input);

    /// Closes its input and waits for it.
    Outcome finish();

private:
    Scratch m_streams;
    FileDescriptor m_input;
    pid_t m_pid = 0;
};

/// Polls until the condition holds. False only after a minute, so that a busy machine fails no test.
bool eventually(const std::function<bool()>& condition);

Words operator+(Words left, const Words& right);

} // namespace gapline::test
