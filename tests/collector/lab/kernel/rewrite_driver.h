#pragma once

#include "tests/collector/lab/kernel/rewrite_generator.h"

#include <memory>

namespace gapline::test {

/// A generated program, built for the machine's first OpenCL device in the test's own process. Throws Error.
class BuiltProgram {
public:
    BuiltProgram(const std::string& source, const std::string& options);
    BuiltProgram(const BuiltProgram&) = delete;
    BuiltProgram& operator=(const BuiltProgram&) = delete;
    ~BuiltProgram();

    /// All of the memory after one launch.
    std::vector<uint32_t> run(const char* name, const GeneratedLaunch& launch, std::vector<uint32_t> memory) const;

private:
    struct Handles;

    std::unique_ptr<Handles> m_handles;
};

} // namespace gapline::test
