#pragma once

#include "model/findings/rule_context.h"

namespace gapline {

/// What each thread enqueued, on any queue, in order.
std::vector<std::vector<Index>> commandsByThread(const Trace& trace);

/// The call that waits for a command before its thread enqueues another: its own if that blocks. Else kNoIndex.
Index promptWaitFor(const RuleContext& context, Index command);

/// Adds a transfer that a fix would do away with. With it goes a wait that is there for it alone.
void addNeedlessTransfer(const RuleContext& context, Index command, Pattern& pattern);

/// Whether the thread ran its own code for long enough, between two calls, to have written so many bytes.
bool couldHaveRewritten(const RuleContext& context, Index fromCall, Index toCall, int64_t bytes);

} // namespace gapline
