#pragma once

#include "collector/python/walker.h"

#include <string>

namespace gapline {

/// What Gapline keeps of a Python code object.
struct PythonCode {
    std::string file;
    std::string name;
    std::string lineTable;
    int firstLine = 0;
    uint32_t minor = 0; ///< The table's format changed in 3.10 and in 3.11.
    uint64_t key = 0;   ///< Tells the object from others, such as that of the same function after a reload.

    /// The line of the instruction at this offset in bytes. For one that has none, the line before.
    int lineAt(int offset) const;
};

/// UTF-8. A byte of a file's name that Python could not decode is that byte again.
std::string utf8Of(const python::Text& text);

} // namespace gapline
