#pragma once

#include "model/store/own_code.h"

namespace gapline {

struct OwnCodeCopy {
    std::shared_ptr<const TraceSource> source;
    OwnCodeRemarks remarks;
};

/// A temporary copy of a trace, in which these packages and libraries are the user's own code. Without names it is the
/// trace itself.
OwnCodeCopy copyWithOwnCode(std::shared_ptr<const TraceSource> source, const std::vector<std::string>& names,
                            const Job& job = {});

/// The same, but it throws Error if a name matches nothing.
OwnCodeCopy requireOwnCode(std::shared_ptr<const TraceSource> source, const std::vector<std::string>& names,
                           const Job& job = {});

} // namespace gapline
