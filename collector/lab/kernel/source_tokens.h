#pragma once

// OpenCL C as tokens, without a preprocessor: which branch of an #if a driver takes is not known here, so all count.

#include "collector/wire/captured_launch.h"

#include <map>
#include <set>

namespace gapline {

using Tokens = std::vector<std::string>;

struct SourceTokens {
    Tokens code;                          ///< With the included files, and without directives.
    std::map<std::string, Tokens> macros; ///< All that each is defined as, there or by a -D option.
    bool bracesDepend = false;            ///< On a macro or an #if, so that it is unknown where a function ends.
    std::string gap;                      ///< Why there may be more code than this. Empty if there is not.
    std::set<size_t> branchesAt; ///< The places in the code where an #if or one of its branches begins or ends.
    bool setsPacking = false;    ///< With a #pragma, which changes the layout of structs.
};

SourceTokens tokensOf(const CapturedProgram& program);

} // namespace gapline
