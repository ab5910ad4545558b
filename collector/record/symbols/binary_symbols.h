#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace gapline {

struct SourcePlace {
    std::string function; ///< Demangled. Empty if unknown, as is the file.
    std::string file;
    int line = 0;
};

/// Finds functions and lines in one binary. It never asks a server for debug information.
class BinarySymbols {
public:
    /// A file that cannot be read gives unknown places.
    BinarySymbols(const std::string& path, bool withSeparateDebugFile);
    ~BinarySymbols();

    /// The inlined functions at a link-time address, innermost first, and last the function that holds them.
    std::vector<SourcePlace> placesAt(uint64_t address);

    /// In hexadecimal. Empty if it has none.
    std::string buildId() const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace gapline
