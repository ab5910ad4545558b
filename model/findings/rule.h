#pragma once

// All that a file in rules/ needs. The file `missing_flush.cpp` is the rule `missing-flush`, and defines
//
//     namespace gapline::rules::missing_flush { Claims find(const RuleContext& context); }
//
// That function reads only the context. It knows no other rule, and does not judge whether a cost is large enough.

#include "model/analysis/policy.h"
#include "model/findings/finding_writer.h"

#include <map>
#include <set>
