#pragma once

// The framing of Chrome's trace format, as tracers really write it: never closed, cut off, or with spoiled lines.

#include "model/import/text_source.h"

namespace gapline {

inline constexpr size_t kMaxEventBytes = size_t{1} << 20;
inline constexpr int kMaxEventDepth = 32;

/// One event, with each value as its source text: as floating point, a tid of 3.1 would equal 3.10. What is absent
/// is empty.
struct JsonEvent {
    std::string phase;
    std::string name;
    std::string category;
    std::string pid;
    std::string tid;
    std::string time;
    std::string duration;
    std::string id;
    std::string argumentId;
    std::string argumentName;
    bool isPidQuoted = false;
    bool isTidAName = false;
};

struct JsonDamage {
    int64_t skippedCount = 0;
    bool isCutOff = false;
};

/// Hands over each event, and skips what cannot be read. Throws Error past the limits above.
JsonDamage readJsonEvents(TextSource& source, const std::function<void(const JsonEvent&)>& take);

/// Decimal microseconds as exact nanoseconds. Nothing for what is negative, too large or not a number.
std::optional<int64_t> parseMicroseconds(std::string_view text);

} // namespace gapline
