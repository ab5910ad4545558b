#pragma once

#include "tests/support/child.h"

#include <sstream>

namespace gapline::test {

using SymbolAddresses = std::map<std::string, uint64_t>;

/// The link-time address of each symbol and label of a binary, as nm lists them.
inline SymbolAddresses symbolAddressesOf(const std::string& binary)
{
    SymbolAddresses addresses;
    std::istringstream lines(Child({"nm", "--portability", binary}, "/").finish().out);
    for (std::string line; std::getline(lines, line);) {
        std::istringstream fields(line);
        std::string name;
        std::string type;
        fields >> name >> type;
        fields >> std::hex >> addresses[name];
    }
    return addresses;
}

} // namespace gapline::test
