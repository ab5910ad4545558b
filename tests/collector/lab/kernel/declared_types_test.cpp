#include "collector/lab/kernel/check/declared_types.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace gapline::test {
namespace {

/// Each member's kind and offset, and then the size.
std::string layoutIn(const std::string& source, const std::string& name, const std::string& options = "")
{
    const std::optional<ElementType> type = elementTypeNamed(name, tokensOf({.source = source, .options = options}));
    if (!type)
        return "unknown";
    std::string text;
    for (const ElementType::Member& member : type->members)
        text += fmt::format("{}{} ", member.kind == NumberKind::Float ? 'f' : 'i', member.offset);
    return text + std::to_string(type->bytes);
}

TEST(DeclaredTypes, PlainTypesHaveTheirLayout)
{
    EXPECT_EQ(layoutIn("typedef float3 point;", "point*"), "f0 f4 f8 16");
    EXPECT_EQ(layoutIn("struct S { char c; double d; unsigned short a[2], b; };", "struct S*"), "i0 f8 i16 i18 i20 24");
    EXPECT_EQ(layoutIn("#define N 2\ntypedef struct { real v[N]; } In; typedef struct O { int id; In in; } Out;",
                       "Out*", "-Dreal=float"),
              "i0 f4 f8 12");
}

TEST(DeclaredTypes, WhatCouldBeLaidOutOtherwiseIsUnknown)
{
    for (const char* source : {"#if A\ntypedef float T;\n#else\ntypedef int T;\n#endif",
                               "typedef struct { float x;\n#ifdef A\nint id;\n#endif\n} T;",
                               "typedef struct __attribute__((packed)) { char c; float x; } T;",
                               "typedef struct { char c; float x; } __attribute__((packed)) T;",
                               "#pragma pack(1)\ntypedef struct { char c; float x; } T;",
                               "typedef union { int i; float x; } T;", "typedef struct { global float* p; } T;",
                               "typedef struct { float x[N]; } T;", "typedef U T; typedef T U;", "typedef struct {"})
        EXPECT_EQ(layoutIn(source, "T*"), "unknown") << source;
}

} // namespace
} // namespace gapline::test
