#include "collector/python/python_code.h"

#include <climits>
#include <filesystem>

namespace gapline {
namespace {

/// Pairs of a step in the bytecode and a step in the lines.
int64_t lineFromPairs(const PythonCode& code, int offset)
{
    constexpr int kNoLine = -128;
    int64_t line = code.firstLine;
    int64_t address = 0;
    for (size_t i = 0; i + 1 < code.lineTable.size(); i += 2) {
        address += static_cast<uint8_t>(code.lineTable[i]);
        if (code.minor == 9 && address > offset)
            break;
        const int step = static_cast<uint8_t>(code.lineTable[i + 1] ^ kNoLine) + kNoLine;
        line += code.minor == 10 && step == kNoLine ? 0 : step;
        if (address > offset)
            break;
    }
    return line;
}

/// Six bits a byte, the lowest first, with the sign in the lowest bit of all.
int64_t signedNumberAt(std::string_view bytes)
{
    int64_t value = 0;
    for (size_t i = 0; i < std::min<size_t>(bytes.size(), 6); ++i) {
        value |= int64_t{bytes[i] & 63} << (6 * i);
        if (!(bytes[i] & 64))
            break;
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/// Only an entry's first byte has its top bit set. It holds the entry's form and how many instructions it covers.
int64_t lineFromLocations(const PythonCode& code, int offset)
{
    enum Form : uint8_t { SameLine = 10, NextLine, SecondNextLine, NoColumns, Long };
    const std::string_view table = code.lineTable;
    int64_t line = code.firstLine;
    int64_t address = 0;
    for (size_t i = 0; i < table.size() && address <= offset; ++i) {
        if (!(table[i] & 128))
            continue;
        const int form = (table[i] >> 3) & 15;
        if (form == NextLine || form == SecondNextLine)
            line += form - SameLine;
        else if (form == NoColumns || form == Long)
            line += signedNumberAt(table.substr(i + 1));
        address += 2 * ((table[i] & 7) + 1);
    }
    return line;
}

/// The C++ library does the encoding. This file is also injected into programs, which must not be given utf8proc.
std::string encoded(char32_t point)
{
    const bool isSurrogate = point >= 0xD800 && point <= 0xDFFF;
    if (isSurrogate || point > 0x10FFFF)
        point = 0xFFFD;
    return std::filesystem::path(std::u32string(1, point)).native();
}

} // namespace

int PythonCode::lineAt(int offset) const
{
    const int64_t line = offset < 0   ? firstLine
                         : minor < 11 ? lineFromPairs(*this, offset)
                                      : lineFromLocations(*this, offset);
    return static_cast<int>(std::clamp<int64_t>(line, 1, INT_MAX));
}

std::string utf8Of(const python::Text& text)
{
    const size_t width = std::clamp<size_t>(text.characterBytes, 1, 4);
    std::string utf8;
    for (size_t i = 0; i + width <= text.bytes.size(); i += width) {
        char32_t point = 0;
        memcpy(&point, text.bytes.data() + i, width);
        const bool isEscapedByte = point >= 0xDC80 && point <= 0xDCFF;
        if (point < 0x80 || isEscapedByte)
            utf8 += static_cast<char>(point);
        else
            utf8 += encoded(point);
    }
    return utf8;
}

} // namespace gapline
