#pragma once

#include "model/analysis/safety.h"

#include <array>

namespace gapline {

/// Why a wait can go or has to stay.
enum class WaitReason : uint8_t {
#define REASON(name, ...) name,
#include "model/analysis/wait_reasons.def"
};

inline Safety::Level levelOf(WaitReason reason)
{
    static constexpr std::array kLevels{
#define REASON(name, level, text) Safety::level,
#include "model/analysis/wait_reasons.def"
    };
    return kLevels[static_cast<size_t>(reason)];
}

inline const char* textOf(WaitReason reason)
{
    static constexpr std::array kTexts{
#define REASON(name, level, text) text,
#include "model/analysis/wait_reasons.def"
    };
    return kTexts[static_cast<size_t>(reason)];
}

} // namespace gapline
