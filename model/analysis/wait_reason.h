#pragma once

#include "model/analysis/safety.h"

#include <array>
#include <bit>
#include <vector>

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

/// A set of reasons, in the order of their table.
class WaitReasons {
public:
    void add(WaitReason reason) { m_bits |= bitOf(reason); }
    void add(const WaitReasons& others) { m_bits |= others.m_bits; }
    bool has(WaitReason reason) const { return (m_bits & bitOf(reason)) != 0; }
    bool isEmpty() const { return m_bits == 0; }
    /// The set must not be empty.
    WaitReason first() const { return static_cast<WaitReason>(std::countr_zero(m_bits)); }

    std::vector<WaitReason> all() const
    {
        std::vector<WaitReason> reasons;
        for (WaitReasons rest = *this; !rest.isEmpty(); rest.m_bits &= ~bitOf(reasons.back()))
            reasons.push_back(rest.first());
        return reasons;
    }

private:
    static uint64_t bitOf(WaitReason reason) { return uint64_t{1} << static_cast<int>(reason); }

    uint64_t m_bits = 0;
};

} // namespace gapline
