#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

namespace gapline {

/// Two runs of one program differ by this much, through clocks, caches and other load, however steady each is.
inline constexpr double kRunToRunShare = 0.1;
/// The same with too few samples to tell their spread, as for start-up, or on a busy machine.
inline constexpr double kUnsteadyShare = 0.3;

/// By how much a figure of each run may be too low.
struct Shortfalls {
    int64_t beforeNs = 0;
    int64_t afterNs = 0;
};

/// One thing in two runs.
struct Change {
    std::string name;
    int64_t beforeCount = 0;
    int64_t afterCount = 0;
    int64_t beforeNs = 0;
    int64_t afterNs = 0;
    bool isNoise = false;   ///< Within what two runs of one program can differ by.
    bool isUnknown = false; ///< Time that was not measured could account for it. It then counts as noise.
    std::string label;      ///< For people, where the name is a key.

    const std::string& title() const { return label.empty() ? name : label; }
    int64_t deltaNs() const { return afterNs - beforeNs; }
    int64_t longerNs() const { return std::max(beforeNs, afterNs); }
    bool isFaster() const { return !isNoise && deltaNs() < 0; }
    bool isSlower() const { return !isNoise && deltaNs() > 0; }
    /// "+12%", "×241", "new", "gone", "noise" or "unknown".
    std::string describe() const;

    /// Whether the difference is at most this share of the longer time, or at most `floorNs`.
    bool isWithin(double share, int64_t floorNs = 0) const;
    /// Makes it unknown if the side that seems shorter may lack much of the difference.
    void allowFor(const Shortfalls& shortfalls);
};

} // namespace gapline
