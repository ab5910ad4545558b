#include "collector/lab/kernel/group_search.h"
#include "collector/lab/kernel/group_use.h"
#include "collector/lab/kernel/kernel_code.h"
#include "model/kernel/tuning.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"

namespace gapline::test {
namespace {

std::string observing(const std::string& source, const std::string& options = "", const std::string& folder = "")
{
    return howItObservesGroups({.source = source, .options = options, .folder = folder}, "k");
}

TEST(GroupUse, APlainKernelCannotObserveItsGroupWhateverItsNeighboursDo)
{
    EXPECT_EQ(observing(R"(
        #define AT(i) (2 * (i))
        #define JOIN(a, b) a##b
        #define UNUSED get_group_id(0)
        int twice(int x);
        int twice(int x) { return JOIN(con, vert_int)(AT(x)); } // get_local_id(0)
        kernel void other(local int* tile) { barrier(CLK_LOCAL_MEM_FENCE); }
        kernel void k(global int* localSums) { /* barrier( */ printf("local"); *localSums = twice(get_global_id(0)); })"),
              "");
}

TEST(GroupUse, EveryWayToObserveItIsFound)
{
    for (const char* source : {
             "kernel void k(global int* a) { *a = get_local_size(0); }",
             "kernel void k(__local int* a) {}",
             "kernel void k(global atomic_int* a) { atomic_store_explicit(a, 1, 0, memory_scope_work_group); }",
             "kernel void k(global atomic_int* a) { atomic_store_explicit(a, 1, 0, memory_scope_sub_group); }",
             "kernel void k(global atomic_int* a) { atomic_store_explicit(a, 1, 0, (memory_scope)1); }",
             "kernel void k() { local int a[4]; }",
             "kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k() {}",
             "int g() { return get_group_id(0); } int f() { return g(); } kernel void k() { f(); }",
             "#define A B\n#define B sub_group_reduce_add(1)\nkernel void k() { A; }",
             "#if X\n#define A 1\n#else\n#define A get_num_groups(0)\n#endif\nkernel void k() { A; }",
             "#define GET(what) get_##what##_id(0)\nkernel void k() { GET(group); }",
             "#define J(a, b) a##b\nint help1() { return get_local_id(0); } kernel void k() { J(help, 1)(); }",
             "#define MAKE(n) int n() { return get_local_id(0); }\nMAKE(f) kernel void o() {} kernel void k() { f(); }",
             "#define NAME k\nkernel void NAME() { barrier(0); }",
             "#define END }\nvoid f() { END kernel void k() { get_local_id(0); }",
             "kernel void k() {\n#if A\n} void f() {\n#else\n}\n#endif\n barrier(0);\n#if A\n}\n#endif",
             "kernel void k() { get_lo\\\ncal_id(0); }",
             "kernel void k() { asm(\"mov.u32 %0, %tid.x;\"); }",
             "int elsewhere(void); kernel void k() { elsewhere(); }",
             "#include \"missing.h\"\nkernel void k() {}",
             "kernel void another() {}",
             "",
         })
        EXPECT_NE(observing(source), "") << source;
}

TEST(GroupUse, OptionsAndIncludedFilesCount)
{
    const std::string source = "#include <index.h>\nkernel void k() { INDEX; }";
    const Scratch folder;
    folder.write("index.h", "#include \"index.h\"\n#ifndef INDEX\n#define INDEX get_global_id(0)\n#endif\n");
    EXPECT_EQ(observing(source, "-I .", folder.path()), "");
    EXPECT_TRUE(has(observing(source, "-I."), "<index.h>, which cannot be read"));
    EXPECT_EQ(observing(source, "-D 'INDEX=get_local_id(0)'", folder.path()), "it uses get_local_id");
    folder.write("index.h", "#define INDEX get_group_id(0)");
    EXPECT_EQ(observing(source, "-I" + folder.path().string()), "it uses get_group_id");
}

TEST(KernelCode, TellsLoopsOfArithmeticFromLoopsThatUseMemory)
{
    const auto usesMemory = [](const std::string& body) {
        const std::string source =
            "#define AT(i) a[i]\nkernel void k(global int* a) { int x = a[0]; " + body + " a[0] = x; }";
        return KernelCode({.source = source}, "k").mayUseMemoryInLoops();
    };
    EXPECT_FALSE(usesMemory("for (int i = 0; i < 9; ++i) { x = x * x + (i) * 2; }"));
    for (const char* body : {"for (;;) x += a[1];", "while (x) { if (x) x = 1; else x = *a; }",
                             "do x = AT(1); while (x);", "do { ++x; } while (atomic_inc(a));"})
        EXPECT_TRUE(usesMemory(body)) << body;
}

TEST(GroupSearch, HandsOutEachAllowedSizeOnce)
{
    const WorkSize global{12, 8, 5};
    GroupSearch search(global, {.largestSides = {64, 4, 64}, .largestGroup = 20}, {2, 2, 1}, true);
    std::set<WorkSize> expected{{}};
    for (uint64_t i = 0; i < 12 * 4 * 5; ++i) {
        if (const WorkSize group{i % 12 + 1, i / 12 % 4 + 1, i / 48 + 1}; fits(group, global) && itemsOf(group) <= 20)
            expected.insert(group);
    }
    expected.erase({2, 2, 1});
    while (search.left() > 0)
        EXPECT_EQ(expected.erase(search.next({2, 2, 1})), 1U);
    EXPECT_TRUE(expected.empty());
}

} // namespace
} // namespace gapline::test
