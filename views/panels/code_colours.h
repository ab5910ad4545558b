#pragma once

#include "model/query/call_tree.h"

#include <QColor>

namespace gapline {

/// The fill of a function in the flame graph, and its mark in the bottom-up table.
QColor colourOf(CodeKind kind);

} // namespace gapline
