#pragma once

// Random kernels without races, and random launches of them.
//
// All arguments are parts of one memory, which consists of planes. A work-item owns the same element of each plane. It
// writes only what it owns, and arguments start at whole planes, so arguments can overlap without a race.

#include "collector/wire/captured_launch.h"

#include <array>
#include <random>

namespace gapline::test {

inline constexpr size_t kPlaneElements = 512;
inline constexpr size_t kPlanesOfBuffer = 8;
inline constexpr size_t kGeneratedBuffers = 4;
inline constexpr size_t kGeneratedElements = kGeneratedBuffers * kPlanesOfBuffer * kPlaneElements;

/// The same numbers with every standard library, which the standard's distributions do not promise.
class Dice {
public:
    explicit Dice(uint32_t seed) : m_engine(seed) {}

    uint32_t below(size_t count) { return static_cast<uint32_t>(m_engine() % count); }
    bool oneIn(size_t count) { return below(count) == 0; }
    std::string oneOf(const std::vector<std::string>& texts) { return texts[below(texts.size())]; }

private:
    std::mt19937 m_engine;
};

/// Its kernels `k` and `second` both take (out, acc, a, b, int n, uint m, int first), and write only out and acc.
struct GeneratedProgram {
    std::string source;
    std::string options;
    /// All of the source that the second kernel depends on stands in these, which are its start and its end.
    std::string start;
    std::string end;
    bool hasFloats = false; ///< Or else uints.
    bool hasBarriers = false;
    bool isStrided = false; ///< It is one loop that steps by the size of the launch.
    size_t dimensions = 1;
};

struct GeneratedLaunch {
    std::array<size_t, kGeneratedBuffers> firstPlanes{};
    std::array<int32_t, 3> scalars{};
    WorkSize origin;
    WorkSize global;
    WorkSize group;

    /// False unless both arguments are buffers.
    bool overlaps(size_t first, size_t second) const;
    std::string describe() const;
};

struct GeneratedRun {
    GeneratedProgram program;
    std::vector<GeneratedLaunch> launches;
    std::vector<GeneratedLaunch> outside; ///< Launches that the run did not make, and that its facts do not cover.

    /// The first launch, with the facts of all.
    CapturedLaunch capture() const;
};

GeneratedRun generateRun(uint32_t seed);

/// Small positive numbers for all of the memory, as their bits.
std::vector<uint32_t> generateMemory(const GeneratedProgram& program, Dice& dice);

} // namespace gapline::test
