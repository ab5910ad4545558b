#pragma once

// A launch's memory as typed values.

#include "collector/wire/helper_messages.h"
#include "collector/wire/kernel_tree.h"

namespace gapline {

/// One member of each element of an array. All functions take the whole block, and the number of an element.
struct ValueColumn {
    uint64_t offset = 0; ///< Of the first value in the block.
    uint64_t stride = 0;
    uint64_t count = 0;
    uint64_t bytes = 0; ///< Of one value.
    NumberKind kind = NumberKind::Unsigned;

    bool isFloat() const { return kind == NumberKind::Float; }
    bool isDouble() const { return isFloat() && bytes == sizeof(double); }
    uint64_t offsetOf(uint64_t index) const { return offset + index * stride; }

    uint64_t bits(std::string_view block, uint64_t index) const;
    double number(std::string_view block, uint64_t index) const;
    void setBits(char* block, uint64_t index, uint64_t value) const;
    /// Only of a float or a double, as are the next two.
    void setNumber(char* block, uint64_t index, double value) const;
    /// The distance from 1 to the next number.
    double epsilon() const;
    /// Such a number may well be an integer that is kept among floats.
    bool isSubnormal(double value) const;
};

/// A part of a block that has one type. Regions do not overlap, and together they cover all blocks.
struct MemoryRegion {
    std::string argument; ///< Its name, or else its number.
    size_t block = 0;
    uint64_t offset = 0;
    uint64_t bytes = 0;
    uint64_t elementBytes = 0;
    std::vector<ValueColumn> columns;
    bool isTyped = false;    ///< If not, it is taken as words.
    bool isWritable = false; ///< As far as its declaration tells.
    bool isScalar = false;   ///< It is an argument that is passed by value.

    std::string_view partOf(std::string_view wholeBlock) const { return wholeBlock.substr(offset, bytes); }
    int64_t valueCount() const;
};

/// For each argument. The bytes of one whose type is not known are compared exactly.
using ElementTypes = std::vector<std::optional<ElementType>>;

/// For a kernel that Clang has not read. Only OpenCL's own types are known by their names.
ElementTypes elementTypesNamedIn(const std::vector<DeclaredArgument>& declared);

/// The block after the launch's last stands for the arguments that are passed by value, as in a ReplayInput.
std::vector<MemoryRegion> regionsOf(const CapturedLaunch& launch, const std::vector<DeclaredArgument>& declared,
                                    const ElementTypes& types);

} // namespace gapline
