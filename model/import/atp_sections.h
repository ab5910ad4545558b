#pragma once

// The layout of an .atp file: a header, then sections, each a series of blocks with one thread's records.

#include "model/import/text_source.h"

#include <span>
#include <vector>

namespace gapline {

/// A whole fragment can be one line, when its line breaks were lost.
inline constexpr size_t kMaxAtpLineBytes = size_t{16} << 20;

enum class AtpSection : uint8_t { Header, Arguments, Timestamps, Sites, Markers, Other };

/// Views into one line, split at white space.
using Words = std::span<const std::string_view>;

/// From the first word to the last, with the spaces between them.
std::string_view textOf(Words words);

struct AtpRecord {
    AtpSection section = AtpSection::Header;
    std::optional<int64_t> tid; ///< Unknown outside a block.
    Words words;                ///< Empty for a record that is there but cannot be read.
};

struct AtpLayout {
    int64_t strayCount = 0; ///< Lines that are no record.
    bool isCutOff = false;  ///< The last block is shorter than it says.
    bool hasOtherApi = false;
};

/// Hands over each header line and each record. Timestamp records need no section and no block, and a title above
/// them is passed over.
AtpLayout readAtpRecords(TextSource& source, AtpSection first, const std::function<void(const AtpRecord&)>& take);

/// Whether the text has a section's title or a timestamp record in it.
bool hasAtpRecords(std::string_view text);

} // namespace gapline
