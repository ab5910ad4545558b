#pragma once

// Hashes what the program reads back, in the runs that check results.

namespace gapline::inject::lab {

/// Hashes the reads that are complete. Call it wherever the program may learn that.
void collectResults();

/// In a new child, which must not ask about the parent's reads.
void forgetShadowReads();

} // namespace gapline::inject::lab
