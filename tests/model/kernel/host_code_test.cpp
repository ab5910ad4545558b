#include "model/report/host_code.h"

#include <gtest/gtest.h>

namespace gapline::test {
namespace {

TEST(HostCode, ItKeepsWhatTheRewriteDoesNotChange)
{
    Tuning tuning{.launch = {.global = {64, 32}}, .baseline = {.group = {8, 4}}};
    RewrittenKernel kernel{.trial = {.group = {8, 4}}};
    EXPECT_EQ(hostCodeFor(tuning, kernel), "");

    kernel.host.coarsening = 4;
    EXPECT_EQ(hostCodeFor(tuning, kernel),
              "const size_t new_size[] = {global_size[0] / 4, global_size[1]};\n"
              "const size_t local_size[] = {8, 4};\n"
              "clEnqueueNDRangeKernel(queue, kernel, 2, offset, new_size, local_size, ...);\n");

    tuning.rewrites.isHostInPython = true;
    kernel = {.host = {.options = "-DN=3 -I /usr/lib/pyopencl/cl", .swapsDimensions = true}};
    EXPECT_EQ(hostCodeFor(tuning, kernel), "program.build(options=\"-DN=3\")\n"
                                           "kernel(queue, (global_size[1], global_size[0]), None, ...)\n");
}

TEST(HostCode, DimensionsAreSwappedBeforeTheFirstIsDivided)
{
    const HostChange change{.swapsDimensions = true, .coarsening = 4};
    EXPECT_EQ(change.applyTo({64, 32, 3}), (WorkSize{8, 64, 3}));
    EXPECT_EQ(change.applyTo({64}), WorkSize{16});
    EXPECT_EQ(change.applyTo({}), WorkSize());
}

} // namespace
} // namespace gapline::test
