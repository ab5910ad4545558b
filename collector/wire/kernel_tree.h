#pragma once

// What Clang has made of a kernel, as plain data. All offsets are in the program's text after preprocessing, which has
// no macros but the standard's. So any node can be rewritten, and the driver can build the result.

#include "model/base/fields.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace gapline {

/// A half counts as an unsigned number, since it is compared exactly.
enum class NumberKind : uint8_t { Unsigned, Signed, Float };

/// One element of an array. Bytes that no member covers are padding.
struct ElementType {
    struct Member {
        uint64_t offset = 0;
        uint64_t bytes = 0;
        NumberKind kind = NumberKind::Unsigned;

        bool operator==(const Member&) const = default;
        FIELDS(offset, bytes, kind)
    };

    uint64_t bytes = 0;
    std::vector<Member> members;
    FIELDS(bytes, members)

    /// A vector of so many numbers. One of three takes the room of four.
    static ElementType of(NumberKind kind, uint64_t numberBytes, uint64_t count = 1)
    {
        ElementType type{.bytes = numberBytes * (count == 3 ? 4 : count)};
        for (uint64_t i = 0; i < count; ++i)
            type.members.push_back({i * numberBytes, numberBytes, kind});
        return type;
    }
};

enum class Space : uint8_t { Private, Global, Constant, Local, Generic };

struct CodeType {
    enum class Kind : uint8_t { Other, Integer, Float, Pointer, Array, Image };

    Kind kind = Kind::Other;      ///< Of a vector, that of its lanes.
    Space space = Space::Private; ///< Where an object of this type lies.
    uint64_t bytes = 0;
    uint32_t lanes = 1;
    uint32_t laneBytes = 0;
    bool isVolatile = false;
    uint32_t inner = 0;      ///< The type that it points to, or of its elements.
    std::string name;        ///< Without qualifiers. Empty if it has none, as is the next.
    std::string pointerName; ///< Of a pointer to it.
    FIELDS(kind, space, bytes, lanes, laneBytes, isVolatile, inner, name, pointerName)

    bool isDouble() const { return kind == Kind::Float && laneBytes == sizeof(double); }
    bool isPointerOrArray() const { return kind == Kind::Pointer || kind == Kind::Array; }
};

struct TextRange {
    uint32_t begin = 0;
    uint32_t end = 0;
    FIELDS(begin, end)

    bool isEmpty() const { return begin >= end; }
    bool holds(const TextRange& other) const { return begin <= other.begin && other.end <= end; }
};

using NodeId = uint32_t;
inline constexpr NodeId kNoNode = UINT32_MAX;

/// Parentheses and casts that change nothing have no node.
struct CodeNode {
    enum class Kind : uint8_t {
        Function, ///< Its parameters, and then its body.
        Variable, ///< Or a parameter. Its child is its initial value.
        // Statements. The range of one takes in its semicolon, and the pragmas and attributes before it.
        Block,
        Declaration,
        Evaluation, ///< An expression as a statement.
        If,         ///< Condition, then, else.
        For,        ///< Start, condition, step, body.
        While,      ///< Condition, body.
        Do,         ///< Body, condition.
        Switch,     ///< Condition, body.
        Label,      ///< Or a case. Its child is the statement after it.
        Return,
        Jump,
        Assembly,
        Missing, ///< An empty statement, or a part that is left out.
        // Expressions.
        Constant,
        Name,
        Load, ///< The value of the object that its child names.
        Cast,
        Unary,
        Binary,
        Assignment,
        Conditional,
        Call, ///< Its children are the arguments.
        Subscript,
        Member,
        Component, ///< Of a vector.
        Other,
    };

    Kind kind = Kind::Missing;
    TextRange range; ///< Empty inside one of the standard's macros.
    uint32_t at = 0; ///< Of its operator, name or keyword, which decides its line.
    uint32_t type = 0;
    std::string text;            ///< A name, an operator, or the text of assembly.
    NodeId declared = kNoNode;   ///< What a name or a call refers to. Nothing for a built-in function.
    std::optional<double> value; ///< Of a scalar constant.
    std::vector<NodeId> children;
    FIELDS(kind, range, at, type, text, declared, value, children)

    bool isStatement() const { return kind >= Kind::Block && kind <= Kind::Missing; }
    bool isLoop() const { return kind == Kind::For || kind == Kind::While || kind == Kind::Do; }
};

struct SourceFile {
    std::string path; ///< Empty for the text that the program gave the driver.
    std::string text;
    FIELDS(path, text)
};

/// A token, and where the user wrote it. One from a short macro has the place of the macro's use.
struct CodeToken {
    TextRange range;
    uint32_t file = 0;
    uint32_t line = 0;
    TextRange inFile;
    bool isOfLongMacro = false; ///< Then each use of the macro has a token with this place.
    bool isFromMacro = false;   ///< From its text, or from one of its arguments.
    FIELDS(range, file, line, inFile, isOfLongMacro, isFromMacro)
};

/// A function's definition, or a prototype of it.
struct FunctionSignature {
    NodeId function = 0;
    uint32_t begin = 0;
    TextRange parameters; ///< Between its parentheses.
    FIELDS(function, begin, parameters)
};

struct KernelTree {
    std::string text;
    std::vector<SourceFile> files;
    std::vector<CodeToken> tokens;
    std::vector<CodeType> types; ///< The first is that of statements.
    std::vector<CodeNode> nodes;
    std::vector<NodeId> functions; ///< The kernel, and then all that it calls.
    std::vector<FunctionSignature> signatures;
    std::vector<TextRange> otherBodies;                   ///< Of the functions that it does not call.
    std::vector<std::optional<ElementType>> elementTypes; ///< Of each argument's value, or of what it points to.
    bool requiresGroupSize = false;
    FIELDS(text, files, tokens, types, nodes, functions, signatures, otherBodies, elementTypes, requiresGroupSize)
};

} // namespace gapline
