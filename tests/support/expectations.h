#pragma once

#include <gtest/gtest.h>

namespace gapline::test {

/// For EXPECT_TRUE, with both strings in the message.
inline testing::AssertionResult has(const std::string& text, const std::string& part)
{
    if (text.find(part) != std::string::npos)
        return testing::AssertionSuccess();
    return testing::AssertionFailure() << '"' << part << "\" is not in \"" << text << '"';
}

} // namespace gapline::test
