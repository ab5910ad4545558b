#pragma once

// A capture has its build options and its source in full. What a tuning shows of them is masked.

#include "collector/wire/captured_launch.h"
#include "model/kernel/tuning.h"
#include "model/secrets/secret_mask.h"

namespace gapline {

SecretMask secretsOf(const CapturedLaunch& launch);
void maskSecrets(const SecretMask& secrets, LineProfile& profile);
/// What is to be built or applied stays as it is.
void maskSecrets(const SecretMask& secrets, RewriteResults& rewrites);

} // namespace gapline
