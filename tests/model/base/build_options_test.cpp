#include "model/base/build_options.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

TEST(BuildOptions, OnlyThoseThatTurnOptimisationOffAreSortedOut)
{
    const SortedOptions sorted =
        sortBuildOptions(" -g\t-cl-opt-disable -O0 -O2 -cl-nv-opt-level=0 -cl-nv-opt-level=3 -cl-nv-opt-level 0 -w\n");
    EXPECT_EQ(sorted.disabling, "-cl-opt-disable -O0 -cl-nv-opt-level=0 -cl-nv-opt-level 0");
    EXPECT_EQ(sorted.others, "-g -O2 -cl-nv-opt-level=3 -w");
}

TEST(BuildOptions, AValueIsNoOption)
{
    for (const char* options : {R"(-DA="x  -O0 y")", R"(-DA="\" -O0 ")", R"(-I a\ -O0)", "-I -O0", "-Xclang -O0",
                                "-DB=-cl-opt-disable", R"(-DC="open -O0)", "-D", "\\", ""}) {
        const SortedOptions sorted = sortBuildOptions(options);
        EXPECT_EQ(sorted.disabling, "") << options;
        EXPECT_EQ(sorted.others, options);
    }
}

} // namespace
} // namespace gapline::test
