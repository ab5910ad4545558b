#pragma once

#include "model/secrets/secret_names.h"

namespace gapline {

/// Masks the secrets in a command line or in build options, and adds them to `found`. It reads words as a shell does,
/// also those of a script or of options inside one word. A word without a secret stays byte for byte as it was.
std::string maskWords(std::string_view line, Secrets& found);

} // namespace gapline
