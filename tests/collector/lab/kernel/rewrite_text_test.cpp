// The text that each rewrite makes, and what it refuses. No source here tests a macro, so no driver is asked.

#include "collector/lab/kernel/rewrites/draft.h"
#include "model/base/strings.h"
#include "tests/support/expectations.h"
#include "tests/support/scratch.h"

namespace gapline::test {
namespace {

constexpr const char* kNoForm = "(nothing to change)";

class RewriteText : public testing::Test {
protected:
    using enum RewriteKind;

    /// The new source, or else kNoForm, or the reason for a refusal in parentheses. Each int argument is 8.
    std::string rewritten(RewriteKind kind, const std::string& source, int form = 0)
    {
        Draft draft{.launch = m_launch};
        draft.launch.program.source = source;
        ReadCode read = m_reader.read(draft.launch);
        if (!read.code)
            throw Error("{}: {}", read.gap, source);
        draft.code = std::make_shared<const KernelCode>(std::move(*read.code));
        if (draft.launch.arguments.empty())
            draft.launch.arguments.assign(draft.code->tree().elementTypes.size(), {.value = {"\x08\0\0\0", 4}});
        try {
            const Rewrites forms = findRewrites(kind, {*draft.code, draft.launch, m_isForNvidia});
            const auto wanted = std::ranges::find(forms, form, &Rewrite::form);
            if (wanted == forms.end())
                return kNoForm;
            m_rewrite = *wanted;
            return draft.with(kind, m_rewrite, m_reader).launch.program.source;
        } catch (const Error& error) {
            return fmt::format("({})", error.what());
        }
    }

    static std::string kernelWith(const std::string& body, const std::string& before = "")
    {
        return before + "kernel void k(global int* c, global int* a, int n, uint m)\n{\n" + body + "\n}\n";
    }

    CapturedLaunch m_launch{.kernel = "k",
                            .global = {64, 64},
                            .sizes = {{{64, 64}, 1}},
                            .facts = RunFacts{.launches = 1, .hasOneGroupSize = true, .hasOneOrigin = true}};
    bool m_isForNvidia = false;
    Rewrite m_rewrite; ///< The last that was made.
    CodeReader m_reader{Environment::inherited()};
};

TEST_F(RewriteText, OptionsLoseWhatIsForDebugging)
{
    const std::string source = kernelWith("");
    EXPECT_EQ(rewritten(Options, source), kNoForm);
    m_launch.program.options = "-g -DN=3 -cl-opt-disable";
    EXPECT_EQ(rewritten(Options, source), source);
    EXPECT_EQ(m_rewrite.host.options, "-DN=3");

    m_launch.program.options = "-DN=3";
    EXPECT_EQ(rewritten(Options, source, 64), kNoForm);
    m_isForNvidia = true;
    EXPECT_EQ(rewritten(Options, source, 64), source);
    EXPECT_EQ(m_rewrite.host.options, "-DN=3 -cl-nv-maxrregcount=64");
}

TEST_F(RewriteText, PaddingNeedsIndexesThatOneLaunchCanVouchFor)
{
    const auto withIndex = [](const std::string& index) {
        return kernelWith("local int tile[8][32]; tile[0][" + index + "] = 1; c[0] = tile[1][0];");
    };
    EXPECT_TRUE(contains(rewritten(PadLocal, withIndex("get_local_id(0) + n")), "[32 + 1]"));
    EXPECT_EQ(rewritten(PadLocal, withIndex("a[0]")), kNoForm);
    m_launch.facts->varying = {2};
    EXPECT_EQ(rewritten(PadLocal, withIndex("n")), kNoForm);
    m_launch.facts->hasOneGroupSize = false;
    EXPECT_EQ(rewritten(PadLocal, withIndex("get_local_id(0)")), kNoForm);
    EXPECT_TRUE(contains(rewritten(PadLocal, withIndex("get_local_id(0) & 31")), "[32 + 1]"));
}

TEST_F(RewriteText, WhatOtherBuildsOrDriversMayGetWrongIsNamedOrRefused)
{
    rewritten(Restrict, kernelWith("c[0] = a[0];"));
    EXPECT_FALSE(m_rewrite.needsSameMacros);
    rewritten(Restrict, kernelWith("c[0] = a[0];\n#if 0\nWAIT;\n#endif"));
    EXPECT_TRUE(m_rewrite.needsSameMacros);
    EXPECT_EQ(rewritten(SumInRegister, "#define OUT(type) global type*\n"
                                       "kernel void k(OUT(int) c, int n) { for (int j = 0; j < n; ++j) c[0] += j; }"),
              kNoForm);
    EXPECT_TRUE(contains(rewritten(Constants, kernelWith("barrier(CLK_LOCAL_MEM_FENCE); if (a[0]) return; c[n] = 1;")),
                         "a barrier and a return"));
}

TEST_F(RewriteText, FastMathIsForKernelsThatComputeFloats)
{
    const std::string source = kernelWith("c[0] = n * 0.5f;");
    EXPECT_EQ(rewritten(FastMath, kernelWith("c[0] = n * 2;")), kNoForm);
    EXPECT_EQ(rewritten(FastMath, source), source);
    EXPECT_EQ(m_rewrite.host.options, "-cl-fast-relaxed-math");
    m_launch.program.options = "-cl-fast-relaxed-math";
    EXPECT_EQ(rewritten(FastMath, source), kNoForm);
}

TEST_F(RewriteText, SinglePrecisionChangesConstantsAndVariablesButNoArgument)
{
    EXPECT_EQ(rewritten(SinglePrecision, R"(#define THIRD (1.0 / 3)
kernel void k(global float* a, double scale) {
    double x = a[0] * 0.5; // Not a double.
    a[0] = x * THIRD + scale;
})"),
              R"(#define THIRD (1.0 / 3)
kernel void k(global float* a, double scale) {
    float x = a[0] * 0.5f; // Not a double.
    a[0] = x * (float)(THIRD) + (float)scale;
})");
}

TEST_F(RewriteText, SinglePrecisionRefusesToChangeMoreThanRounding)
{
    EXPECT_EQ(rewritten(SinglePrecision, "kernel void k(global double* a) { *a *= 0.5; }"),
              "(its memory holds doubles)");
    for (const char* body : {"c[sizeof(double)] = n * 0.5;", "double x = n * 0.5; c[sizeof x] = x;"})
        EXPECT_EQ(rewritten(SinglePrecision, kernelWith(body)), "(it uses the size of a double)");
    EXPECT_EQ(rewritten(SinglePrecision, kernelWith("c[0] = 1 / (n + 1e-300);")),
              "(its constant 1e-300 is outside the range of a float)");
}

TEST_F(RewriteText, CheapMathMultipliesPowersOutAndThenUsesNativeFunctions)
{
    const auto with = [](const std::string& body) { return "kernel void k(global float* a, float x) {" + body + "}"; };
    const std::string source = with(" a[0] = pow(x, 2); /* pow */ a[1] = 1 / pow(x + 1, 2) + exp(x); ");
    EXPECT_EQ(rewritten(CheapMath, source), with(" a[0] = x * x; /* pow */ a[1] = 1 / ((x + 1) * (x + 1)) + exp(x); "));
    EXPECT_EQ(rewritten(CheapMath, source, 1),
              with(" a[0] = x * x; /* pow */ a[1] = 1 / ((x + 1) * (x + 1)) + native_exp(x); "));
    EXPECT_EQ(rewritten(CheapMath, with("a[1] = x/pow(*a, 1);")), with("a[1] = x/ *a;"));
    for (const char* body : {"*a = pow(x++, 2);", "*a = pow(x, *a);", "*a = pow(x, 0.3f);"})
        EXPECT_EQ(rewritten(CheapMath, with(body)), kNoForm) << body;
}

TEST_F(RewriteText, PadLocalAddsOneToTheLengthAsItIsWritten)
{
    for (const auto& [length, padded] : std::vector<std::pair<std::string, std::string>>{
             {"SIDE", "SIDE + 1"}, {"1 << 4", "(1 << 4) + 1"}, {"1 << sizeof c[0]", "(1 << sizeof c[0]) + 1"}}) {
        const auto with = [](const std::string& row) {
            return kernelWith("local int t[SIDE][" + row + "]; // Rows.\nt[n][m] = 1;\n#if 0\nreturn;\n#endif",
                              "#define SIDE 16\n");
        };
        EXPECT_EQ(rewritten(PadLocal, with(length)), with(padded));
    }
}

TEST_F(RewriteText, PadLocalLeavesAnArrayWhoseLayoutMayMatter)
{
    for (const char* body : {
             "local int t[4][5]; t[n][m] = 1;",
             "local int t[4][4]; *c = sizeof t;",
             "local int t[4][4]; (&t[0][0])[n] = 1;",
             "local int t[4][4]; vstore4(0, 1, t[0]);",
             "local int t[4][4]; t[n][m] = 1;\n#if 0\n((local int*)t)[n] = 2;\n#endif",
             "typedef int Row[4]; local Row t[4]; t[n][m] = 1;",
             "struct Empty {}; local struct Empty t[4][4];",
         })
        EXPECT_EQ(rewritten(PadLocal, kernelWith(body)), kNoForm) << body;
}

TEST_F(RewriteText, ContiguousLoopGivesEachWorkItemOneStretch)
{
    EXPECT_EQ(rewritten(ContiguousLoop, kernelWith("  for (int i = get_global_id(0); i < n; i += get_global_size(0))\n"
                                                   "    c[i] = a[i]; // A copy.")),
              kernelWith("  const long stretch = ((long)n + (long)get_global_size(0) - 1) / (long)get_global_size(0);\n"
                         "  const long stretch_begin = (long)get_global_id(0) * stretch;\n"
                         "  const long stretch_end = min(stretch_begin + stretch, (long)n);\n"
                         "  for (int i = stretch_begin; i < stretch_end; ++i)\n"
                         "    c[i] = a[i]; // A copy."));
}

TEST_F(RewriteText, ContiguousLoopRefusesIterationsThatAreNotAlike)
{
    m_launch.program.options = "-cl-std=CL2.0";
    for (const auto& [body, reason] : std::vector<std::pair<const char*, const char*>>{
             {"c[i] = ++x;", "depends on those before it"},
             {"c[i] = ++*p;", "depends on those before it"},
             {"c[i] = next(state);", "depends on those before it"},
             {"c[i] = get_global_id(0);", "its loop uses get_global_id"},
             {"c[i] = c[i + 1];", "what another iteration of its loop uses"},
             {"c[i] = 1;\n#if 0\nc[i] = ++x;\n#endif\n", "depends on the preprocessor"},
         }) {
        const std::string start = "int x = 0, *p = &x, state[1] = {0};\n"
                                  "for (int i = get_global_id(0); i < n; i += get_global_size(0)) {";
        const std::string source = kernelWith(start + body + "}", "int next(int* state) { return ++*state; }\n");
        EXPECT_TRUE(has(rewritten(ContiguousLoop, source), reason));
    }
}

TEST_F(RewriteText, UnrollAddsOrReplacesAPragma)
{
    m_launch.facts->varying = {3};
    const auto with = [](const std::string& first, const std::string& second, const std::string& third) {
        return kernelWith(first + "  for (int i = 0; i < 4; ++i) c[i] = 1;\n" + second +
                          "  for (int i = 0; i < n; ++i) c[i] = 2;\n  // See #12.\n  #pragma unroll " + third +
                          " /* Why? */\n  for (int i = 0; i < m; ++i) c[i] = 3;");
    };
    EXPECT_EQ(rewritten(Unroll, with("", "", "2")), with("  #pragma unroll\n", "  #pragma unroll 8\n", "2"));
    EXPECT_EQ(rewritten(Unroll, with("", "", "2"), 32), with("", "", "32"));
}

TEST_F(RewriteText, UnrollLeavesLoopsThatAreNotTheKernelsOwnToChange)
{
    const std::string loop = "for (int i = 0; i < 4; ++i) c[i] = 1;";
    for (const std::string& source : {
             kernelWith("#pragma unroll\n" + loop),
             kernelWith("LOOP", "#define LOOP " + loop + "\n"),
             kernelWith("ONCE(" + loop + ")", "#define ONCE(code) code\n"),
             kernelWith("f(c);", "void f(global int* c) {" + loop + "}\nkernel void other(global int* c) { f(c); }\n"),
         })
        EXPECT_EQ(rewritten(Unroll, source), kNoForm) << source;
    EXPECT_EQ(rewritten(Unroll, kernelWith(loop) + "kernel void other(global int* c) { k(c, c, 1, 1); }"),
              "(another kernel calls this one)");
}

TEST_F(RewriteText, SumInRegisterKeepsMacrosCommentsAndPragmas)
{
    EXPECT_EQ(rewritten(SumInRegister, R"(#define REAL float
#define AT(i) (2 * (i))
kernel void k(global REAL* c, global REAL* a, int n) {
  int x = get_global_id(0);
  // See #12.
  #pragma unroll 2
  for (int i = 0; i < n; ++i)
    c[AT(x)] += a[i]; // The sum.
})"),
              R"(#define REAL float
#define AT(i) (2 * (i))
kernel void k(global REAL* c, global REAL* a, int n) {
  int x = get_global_id(0);
  // See #12.
  REAL c_sum = 0 < n ? c[AT(x)] : 0;
  #pragma unroll 2
  for (int i = 0; i < n; ++i)
    c_sum += a[i]; // The sum.
  if (0 < n)
    c[AT(x)] = c_sum;
})");
    EXPECT_EQ(m_rewrite.condition, "c and a never overlap");
}

TEST_F(RewriteText, SumInRegisterTestsForAnIterationAsTheLoopDoes)
{
    for (const auto& [start, load] : std::vector<std::pair<std::string, std::string>>{
             {"for (int i = 0; i < 4; ++i)", "c_sum = *c;"},
             {"*c = 0; for (int i = 0; i < n; ++i)", "c_sum = *c;"},
             {"\n#if 1\n*c = 0;\n#endif\nfor (int i = 0; i < n; ++i)", "c_sum = 0 < n ? *c : 0;"},
             {"for (uint i = 0; i < m >> 1; ++i)", "c_sum = 0 < (m >> 1) ? *c : 0;"},
             {"for (int i = m - 2; i < n; ++i)", "c_sum = (int)(m - 2) < n ? *c : 0;"},
             {"for (uint i = 0; i < n; ++i)", "c_sum = (uint)0 < n ? *c : 0;"},
         })
        EXPECT_TRUE(has(rewritten(SumInRegister, kernelWith(start + " *c += a[i];")), load));
}

TEST_F(RewriteText, SumInRegisterKeepsOneSumForNestedLoops)
{
    const auto with = [](const std::string& element) {
        return fmt::format("for (int i = 0; i < 4; ++i) {{ {0} += 1; for (int j = 0; j < n; ++j) {0} += 2; }}",
                           element);
    };
    EXPECT_EQ(rewritten(SumInRegister, kernelWith(with("*c"))),
              kernelWith("int c_sum = *c;\n" + with("c_sum") + "\n*c = c_sum;"));
}

TEST_F(RewriteText, SumInRegisterRefusesWhatItCannotProve)
{
    const std::string helpers = "int vload_first(global int* p) { return *p; }\nconstant int slot = 0;\n";
    for (const char* body : {
             "c[i] += 1;",
             "c[0] += c[m];",
             "if (a[i]) c[0] += 1;",
             "if (a[i]) break; c[0] += 1;",
             "c[0] += 1; barrier(CLK_GLOBAL_MEM_FENCE);",
             "c[0] += vload_first(c);",
             "c[*p] += 1; ++x;",
             "c[x] += 1; ++*p;",
             "c[list[0]] += 1; ++*first;",
             "const int slot = 1; c[slot] += 1;",
             "enum { slot = 1 }; c[slot] += 1;",
             "((global int4*)c)[0].xyz += 1;",
             "c[0] += 1;\n#if 0\na[i] = c[0];\n#endif\n",
         }) {
        const std::string start = "int x = 0, *p = &x, list[1] = {0}, *first = list;\nfor (int i = 0; i < n; ++i) {";
        EXPECT_EQ(rewritten(SumInRegister, kernelWith(start + body + "}", helpers)), kNoForm) << body;
    }
    EXPECT_EQ(rewritten(SumInRegister, kernelWith("_Pragma(\"unroll\") for (int i = 0; i < n; ++i) *c += 1;")),
              kNoForm);
}

TEST_F(RewriteText, RestrictGoesOnEachArgumentThatOverlappedNothingWritten)
{
    const std::string source = "kernel void k(global int *c, /* In. */ const global int a[], global int* const b,\n"
                               "              global int* unused) { *c = *a + *b; }";
    m_launch.facts->overlaps = {{1, 2}, {0, 3}};
    EXPECT_EQ(rewritten(Restrict, source),
              "kernel void k(global int *restrict c, /* In. */ const global int a[restrict], global int* const "
              "restrict b,\n              global int* unused) { *c = *a + *b; }");
    EXPECT_EQ(m_rewrite.condition, "c never overlaps a or b");
    m_launch.facts->overlaps = {{0, 2}};
    EXPECT_TRUE(has(rewritten(Restrict, source), "*c, /* In. */ const global int a[restrict], global int* const b"));
}

TEST_F(RewriteText, RestrictLeavesPointersThatAreSharedOrExchanged)
{
    EXPECT_TRUE(has(rewritten(Restrict, kernelWith("*c = *a; barrier(CLK_GLOBAL_MEM_FENCE);")),
                    "(global int* c, global int* restrict a,"));
    EXPECT_TRUE(has(rewritten(Restrict, kernelWith("c += n; a = a + 1; *c = *a;")),
                    "(global int* restrict c, global int* restrict a,"));
    EXPECT_EQ(rewritten(Restrict, kernelWith("*c = *a; global int* t = c; c = a; a = t; *c = *a + 1;")), kNoForm);
}

TEST_F(RewriteText, ProofsOfAliasingNeedEveryAccessAndEveryLaunch)
{
    const std::string loop = "for (int i = 0; i < n; ++i) *c += a[i];";
    const CapturedLaunch usual = m_launch;
    for (const RewriteKind kind : {Restrict, SumInRegister}) {
        const auto refusalWith = [&](const std::string& start, const std::string& before = "") {
            return rewritten(kind, kernelWith(start + loop, before));
        };
        m_launch = usual;
        EXPECT_EQ(refusalWith("global int** p = &a; *p = c;"), "(it takes the address of a pointer)");
        EXPECT_TRUE(has(refusalWith("a = (global int*)(size_t)c;"), "does not plainly come from an argument"));
        m_launch.program.options = "-cl-std=CL2.0";
        EXPECT_TRUE(has(refusalWith("if (m) a = kept;", "global int* global kept;\n"), "at program scope"));
        m_launch.facts->overlaps = {{0, 1}};
        EXPECT_TRUE(has(refusalWith(""), "overlapped in a launch"));
        m_launch.otherLaunches = 1;
        EXPECT_TRUE(has(refusalWith(""), "another build of k"));
        m_launch.facts.reset();
        EXPECT_TRUE(has(refusalWith(""), "does not cover all of the run's launches"));
    }
}

TEST_F(RewriteText, SwapDimensionsGetsIdsFromAFunctionOrExchangesTheNumbers)
{
    const std::string source = "#define X 0\n// Fills c.\nkernel void k(global int* c) {\n"
                               "\tc[get_global_id(X) * get_global_size(1) + get_global_id(1)] = 1;\n}";
    EXPECT_EQ(rewritten(SwapDimensions, source),
              "#define X 0\n/* In a square launch, neighbouring work-items go along dimension 1. */\n"
              "static inline size_t swapped_global_id(uint dimension)\n{\n"
              "\tconst bool is_square = get_global_size(0) == get_global_size(1) && get_global_offset(0) == "
              "get_global_offset(1);\n"
              "\tconst size_t id0 = get_global_id(0), id1 = get_global_id(1);\n"
              "\tif (is_square)\n\t\treturn dimension == 0 ? id1 : id0;\n\treturn dimension == 0 ? id0 : id1;\n}\n\n"
              "// Fills c.\nkernel void k(global int* c) {\n"
              "\tc[swapped_global_id(X) * get_global_size(1) + swapped_global_id(1)] = 1;\n}");
    EXPECT_EQ(m_rewrite.condition, "");
    EXPECT_EQ(
        rewritten(SwapDimensions, source, 1),
        "#define X 0\n// Fills c.\n"
        "/* Its dimensions 0 and 1 are swapped. Unless the launch is square, the host has to swap them too. */\n"
        "kernel void k(global int* c) {\n\tc[get_global_id(1 - X) * get_global_size(0) + get_global_id(0)] = 1;\n}");
    EXPECT_TRUE(m_rewrite.needsSquareLaunch);

    m_launch.sizes.push_back({{64, 32}, 1});
    rewritten(SwapDimensions, source, 1);
    EXPECT_TRUE(m_rewrite.host.swapsDimensions);
    m_launch.origin = {1, 0};
    EXPECT_EQ(rewritten(SwapDimensions, source, 1), kNoForm);
}

TEST_F(RewriteText, NoLaunchIsReshapedIfTheKernelCouldTell)
{
    const std::string helpers = "#define ITEM get_global_id(0) * 64\nint f(void) { return get_global_id(0); }\n"
                                "kernel void other(global int* c) { *c = f(); }\n";
    for (const auto& [body, reason] : std::vector<std::pair<const char*, const char*>>{
             {"c[get_local_id(0)] = 1;", "it uses get_local_id"},
             {"c[get_global_id(m)] = 1;", "a dimension that is no constant"},
             {"c[ITEM] = 1;", "inside a macro"},
             {"c[f()] = 1;", "in a function that other kernels use"},
             {"c[get_global_id(0)] = 1;\n#if 0\na[get_global_id(0)] = 1;\n#endif", "that this build leaves out"},
         }) {
        for (const RewriteKind kind : {SwapDimensions, Coarsen})
            EXPECT_TRUE(has(rewritten(kind, kernelWith(body, helpers)), reason));
    }
}

TEST_F(RewriteText, CoarsenCallsTheBodyForEachOfItsItems)
{
    const std::string source = R"(kernel void k(global int* c)
{
    if (get_global_id(0) == 3) // Not this one.
        return;
    c[get_global_id(0)] = get_global_size(0);
})";
    EXPECT_EQ(rewritten(Coarsen, source), R"(static inline __attribute__((always_inline))
void k_item(global int* c, const size_t item_id)
{
    if (item_id == 3) // Not this one.
        return;
    c[item_id] = (4 * get_global_size(0));
}

kernel void k(global int* c)
{
    /* The host launches one work-item for each 4 in dimension 0. */
    for (uint part = 0; part < 4; ++part)
        k_item(c, get_global_id(0) + part * get_global_size(0));
})");
    m_launch.group = {32, 1};
    rewritten(Coarsen, source);
    EXPECT_EQ(m_rewrite.host.coarsening, 2U);
    m_launch.sizes.push_back({{96, 1}, 1});
    EXPECT_EQ(rewritten(Coarsen, source), kNoForm);
    m_launch.facts->hasOneGroupSize = false;
    EXPECT_EQ(rewritten(Coarsen, source), "(its work-group size changed during the run)");
}

TEST_F(RewriteText, ConstantsAreTestedAndLocalArraysStayInTheKernel)
{
    const std::string source = R"(#define SIDE 4
__kernel void k(global int* c, int n, int seed) {
  local int t[SIDE]; // A tile.
  t[n] = seed;
})";
    EXPECT_EQ(rewritten(Constants, source), R"(#define SIDE 4
static inline __attribute__((always_inline))
void k_body(global int* c, int n, int seed, local int t[SIDE]) {
  t[n] = seed;
}

__kernel void k(global int* c, int n, int seed) {
  local int t[SIDE]; // A tile.
  /* The compiler makes faster code for values that it knows. */
  if (n == 8)
    k_body(c, 8, seed, t);
  else
    k_body(c, n, seed, t);
})");
    EXPECT_TRUE(has(rewritten(Constants, source, 1), "if (n == 8 && seed == 8)"));
    m_launch.facts->varying = {1, 2};
    EXPECT_EQ(rewritten(Constants, source), "(n and seed changed during the run)");
}

TEST_F(RewriteText, NoBodyIsMovedIntoAFunctionIfThatChangesItsMeaning)
{
    for (const auto& [body, reason] : std::vector<std::pair<std::string, const char*>>{
             {"local int t;", "t cannot be passed"},
             {"local int t[4]; *a = sizeof t;", "t cannot be passed"},
             {"local int t[4]; *a = *(local int*)&t;", "t cannot be passed"},
             {"local int *local u[4], t[4];", "t cannot be passed"},
             {"enum { side = 2 }; local int t[4][side];", "depends on a declaration in its body"},
             {"#undef SIDE\n#define SIDE 2\nlocal int t[4][SIDE];", "changes the macro SIDE"},
             {"#if 0\nlocal int t[4];\n#endif\n", "may declare local memory"},
         })
        EXPECT_TRUE(
            has(rewritten(Constants, kernelWith(body + "c[n] = 1;", "#define SIDE 4\nenum { side = 4 };\n")), reason));
    EXPECT_EQ(rewritten(Constants, "#define HEAD kernel void k(global int* c, int n)\nHEAD { c[n] = 1; }"),
              "(a macro declares the kernel)");
}

TEST_F(RewriteText, NewNamesAreNotInUse)
{
    const std::string loop = "for (int i = 0; i < 4; ++i) *c += 1;";
    EXPECT_TRUE(has(rewritten(SumInRegister, kernelWith("int SUM(c);" + loop, "#define SUM(x) x##_sum\n")), "c_sum2"));
    m_launch.program.options = "-Dc_sum=n";
    EXPECT_TRUE(has(rewritten(SumInRegister, kernelWith(loop)), "c_sum2"));
}

TEST_F(RewriteText, AHeaderThatIsIncludedTwiceIsNotEdited)
{
    const Scratch folder;
    folder.write("sum.h", "void NAME(global int* c) { for (int i = 0; i < 4; ++i) c[i * STEP] += 1; }\n");
    m_launch.program.folder = folder.path();
    const std::string once = "#define NAME f\n#define STEP 1\n#include \"sum.h\"\n";
    const std::string again = "#undef NAME\n#define NAME g\n#include \"sum.h\"\n";
    EXPECT_NE(rewritten(Unroll, kernelWith("f(c);", once)), kNoForm);
    EXPECT_EQ(rewritten(Unroll, kernelWith("f(c); g(a);", once + again)), kNoForm);
}

TEST_F(RewriteText, LineEndsStayAsTheyAre)
{
    EXPECT_EQ(rewritten(Unroll, "kernel void k(global int* c) {\r\n  for (int i = 0; i < 4; ++i) c[i] = 1;\r\n}"),
              "kernel void k(global int* c) {\r\n  #pragma unroll\r\n  for (int i = 0; i < 4; ++i) c[i] = 1;\r\n}");
}

TEST_F(RewriteText, ALaunchWithOtherArgumentsThanTheSourceIsRefused)
{
    m_launch.arguments.resize(1);
    EXPECT_EQ(rewritten(Constants, kernelWith("c[n] = 1;")),
              "(its source has 4 parameters, and the launch had 1 argument)");
}

TEST_F(RewriteText, OddSourceIsRewrittenOrRefusedButNeverFatal)
{
    const std::string loop = "for(int i=0;i<n;++i)c[get_global_id(0)]+=pow(.5*n,2);";
    for (const std::string& source : {
             std::string("kernel void k(){}"),
             std::string("kernel void k(int){for(;;);}"),
             "kernel_exec(1,int)void k(global int*c,int n){" + loop + "}",
             "#define ALL(x) x\nALL(kernel void k(global int*c,int n){" + loop + "})",
             "#define ALL kernel void k(global int*c,int n)\\\n{" + loop + "}\nALL",
             fmt::format("void kernel k(global int(*d)[2],global int*(c),int n){{{0}**d=({{{0}1;}});}}", loop),
             "kernel void k(global int*c,int n)<%local int t<:2:><:2:>;a:switch(n)default:" + loop + "0[t][1]=1;%>",
             "kernel void k(global int*c,int n){local int t[2][2][0];for(*c=0;;)do;while(0);" + loop + "}//",
         }) {
        for (int kind = 0; kind <= static_cast<int>(Constants); ++kind)
            EXPECT_NE(rewritten(static_cast<RewriteKind>(kind), source), "");
    }
}

} // namespace
} // namespace gapline::test
