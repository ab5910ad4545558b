#pragma once

#include "collector/lab/kernel/code/kernel_code.h"

namespace gapline {

/// One place where the code reads or writes memory. Private variables count only as arrays with a variable index.
struct Access {
    /// SecondResult is what a function such as sincos stores.
    enum class Form : uint8_t { Object, Vector, Atomic, SecondResult, Image, GroupCopy };

    Form form = Form::Object;
    NodeId node = kNoNode; ///< The expression that makes it.
    /// An object that has an address; or else the call's pointer or image.
    NodeId target = kNoNode;
    Space space = Space::Private;
    uint64_t bytes = 0; ///< Of a group's copy, for each element.
    bool reads = false;
    bool writes = false;
    std::set<NodeId> homes;

    /// The one argument or variable that it is in, if that is known.
    NodeId home() const { return homes.size() == 1 ? *homes.begin() : kNoNode; }
    uint64_t movedBytes() const { return reads && writes ? 2 * bytes : bytes; }
};

std::vector<Access> accessesOf(const KernelCode& code);

/// Of a pointer to what it accesses. Empty if the access has no address that code can take.
std::string pointerTypeOf(const KernelCode& code, const Access& access);

/// The elements of a row. Zero unless the variable is a local array of arrays.
uint64_t elementsOfLocalRow(const KernelCode& code, NodeId variable);

/// How many elements a vload or a vstore moves on for each step of its offset.
uint64_t strideOfVectorCall(const std::string& name);

} // namespace gapline
