#pragma once

// Objects that are made again where an earlier one could have been kept.

#include "model/findings/rule_context.h"

namespace gapline {

/// Objects with the same key can stand in for each other.
using ObjectKey = std::tuple<Index, Index, Index>;

/// Whether the program was done with `earlier` when it made `later`.
bool wasReleasedBefore(const Object& earlier, const Object& later);

/// Of the objects of a kind that are made in the range, those that took the place of an earlier one with their key.
/// They are in order, by the site that makes them. A site that does so only a few times is left out.
std::map<Index, std::vector<Index>> findRemade(const RuleContext& context, ObjectKind kind,
                                               const std::function<std::optional<ObjectKey>(const Object&)>& keyOf,
                                               bool (*replaces)(const Object&, const Object&) = wasReleasedBefore);

/// Adds an object's creation as an occurrence, with its release. Both go when an earlier object is kept.
void addLifeOf(const RuleContext& context, const Object& object, Pattern& pattern);

/// Takes out of a command what a driver spends on a fresh object's first use, and returns that.
int64_t removeFirstUse(const RuleContext& context, Index command, Edits& edits);

} // namespace gapline
