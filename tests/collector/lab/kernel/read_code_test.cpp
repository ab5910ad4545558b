// What Clang makes of kernels, with the macros of a real driver.

#include "collector/lab/kernel/code/read_code.h"
#include "collector/lab/kernel/code/traits.h"
#include "collector/lab/kernel/lines/line_table.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"

#include <fmt/format.h>

namespace gapline::test {
namespace {

ReadCode codeOf(const std::string& source, const std::string& options = "", const std::string& folder = "")
{
    return CodeReader(Environment::inherited())
        .read({.kernel = "k", .program = {.source = source, .options = options, .folder = folder}});
}

std::string observing(const std::string& source, const std::string& options = "", const std::string& folder = "")
{
    const ReadCode read = codeOf(source, options, folder);
    return read.code ? howItObservesGroups(*read.code) : read.gap;
}

/// Each member's kind and offset, and then the size.
std::string layoutOf(const std::string& declarations, const std::string& options = "")
{
    const std::optional<ElementType> type =
        codeOf(declarations + "\nkernel void k(global T* a) {}", options).code.value().tree().elementTypes.at(0);
    if (!type)
        return "unknown";
    std::string text;
    for (const ElementType::Member& member : type->members)
        text += fmt::format("{}{} ", member.kind == NumberKind::Float ? 'f' : 'i', member.offset);
    return text + std::to_string(type->bytes);
}

/// The number and the text of the line that has the first node with this name or operator.
std::string lineWith(const std::string& source, const std::string& text)
{
    const KernelCode code = codeOf(source).code.value();
    const LineTable table(code, {});
    const NodeId node = *std::ranges::find(code.nodes(), text, [&](NodeId each) { return code[each].text; });
    return fmt::format("{}: {}", table.lines()[table.lineOf(node)].number, table.textAround(node));
}

TEST(ReadCode, APlainKernelCannotObserveItsGroupWhateverItsNeighboursDo)
{
    EXPECT_EQ(observing(R"(
        #define JOIN(a, b) a##b
        #define UNUSED get_group_id(0)
        int twice(int x);
        int twice(int x) { return JOIN(con, vert_int)(2 * x); } // get_local_id(0)
        kernel void other(local int* tile) { barrier(CLK_LOCAL_MEM_FENCE); only_the_driver_knows(); }
        kernel void k(global float* localSums) { printf("local"); *localSums = twice(get_global_id(0)) + INFINITY; })"),
              "");
    EXPECT_EQ(observing("kernel void k(global atomic_int* a) { atomic_store_explicit(a, 1, memory_order_relaxed, "
                        "memory_scope_device); }",
                        "-cl-std=CL2.0"),
              "");
}

TEST(ReadCode, EveryWayToObserveTheGroupIsFound)
{
    for (const auto& [source, reason] : std::vector<std::pair<const char*, const char*>>{
             {"kernel void k(__local int* a) {}", "it uses local memory"},
             {"kernel void k() { local int a[4]; }", "it uses local memory"},
             {"kernel void k(global atomic_int* a) { atomic_store_explicit(a, 1, 0, memory_scope_work_group); }",
              "memory_scope_work_group"},
             {"kernel void k(global atomic_int* a) { atomic_store_explicit(a, 1, 0, (memory_scope)1); }", "a scope"},
             {"kernel __attribute__((reqd_work_group_size(1, 1, 1))) void k() {}", "reqd_work_group_size"},
             {"int g() { return get_group_id(0); } int f() { return g(); } kernel void k() { f(); }",
              "it uses get_group_id"},
             {"#define GET(what) get_##what##_id(0)\nkernel void k() { GET(local); }", "it uses get_local_id"},
             {"#define END }\nvoid f() { END kernel void k() { get_lo\\\ncal_size(0); }", "it uses get_local_size"},
             {"kernel void k() { intel_sub_group_shuffle(1, 0u); }", "it uses intel_sub_group_shuffle"},
             {R"(kernel void k(global int* a) { int x; asm("mov.u32 %0, %%tid.x;" : "=r"(x)); *a = x; })",
              "it uses asm"},
             {"int elsewhere(void); kernel void k() { elsewhere(); }", "elsewhere, whose body is not in the source"},
             {"#include \"missing.h\"\nkernel void k() {}", "'missing.h' file not found"},
             {"kernel void k() {\n misspelt; }", "'misspelt', in line 2 of the source"},
             {"kernel void another() {}", "does not define k"},
             {"", "it has no source"}})
        EXPECT_TRUE(has(observing(source), reason)) << source;
}

TEST(ReadCode, OptionsHeadersAndTheDriversMacrosCount)
{
    const std::string source = "\xEF\xBB\xBF#include <index.h>\nkernel void k() { INDEX; }";
    const Scratch folder;
    folder.write(
        "index.h",
        "#if __OPENCL_VERSION__ >= 100 && defined M_PI_F && !defined INDEX\n#define INDEX get_group_id(0)\n#endif\n");
    EXPECT_EQ(observing(source, "-I .", folder.path()), "it uses get_group_id");
    EXPECT_EQ(observing(source, "-D \"INDEX=get_global_id(0) + 1\"", folder.path()), "");
}

TEST(ReadCode, OnlyACallCountsAsAnAtomic)
{
    EXPECT_EQ(atomicFunctionOf(*codeOf("kernel void k(global int* atoms) { *atoms = 1; }").code), "");
    EXPECT_EQ(atomicFunctionOf(*codeOf("kernel void k(global int* points) { atom_inc(points); }").code), "atom_inc");
}

TEST(ReadCode, LoopsOfArithmeticAreToldFromLoopsThatUseMemory)
{
    const auto usesMemory = [](const std::string& body) {
        return mayUseMemoryInLoops(
            *codeOf("kernel void k(global int* a) { int x = a[0]; " + body + " a[0] = x; }").code);
    };
    EXPECT_FALSE(usesMemory("for (int i = a[1]; i < 9; ++i) { x = x * x + (i) * 2; }"));
    EXPECT_TRUE(usesMemory("while (x) { if (x) x = 1; else x = *a; }"));
    EXPECT_TRUE(usesMemory("do { ++x; } while (atomic_inc(a));"));
}

TEST(ReadCode, TypesHaveTheirLayout)
{
    EXPECT_EQ(layoutOf("typedef float3 T;"), "f0 f4 f8 16");
    EXPECT_EQ(layoutOf("typedef struct { real v[2]; } In; typedef struct { char c; In in; } T;", "-Dreal=double"),
              "i0 f8 f16 24");
    EXPECT_EQ(layoutOf("typedef struct __attribute__((packed)) { char c; float x; } T;"), "i0 f1 5");
    EXPECT_EQ(layoutOf("typedef union { int i; float x; } T;"), "unknown");
}

TEST(ReadCode, ALineIsWhereTheUserWouldEdit)
{
    EXPECT_EQ(lineWith("#define F(x) exp(x)\nkernel void k(global float* a) {\n *a = F(*a);\n}", "exp"),
              "3: *a = F(*a);");
    EXPECT_EQ(lineWith("#define ALL(n) kernel void n(global float* a) { \\\n *a = exp(*a); \\\n}\nALL(k)", "exp"),
              "2: *a = exp(*a); \\");
    EXPECT_EQ(lineWith("kernel void k(global float* a) { a[1] = 2; *a = exp(*a);" + std::string(200, ' ') + "}", "exp"),
              "1: *a = exp(*a);");
    EXPECT_EQ(lineWith("kernel\nvoid\nk(global\nfloat*\na)\n{\n*a\n=\nexp(*a);\n}", "exp"), "7: *a = exp(*a);");
}

} // namespace
} // namespace gapline::test
