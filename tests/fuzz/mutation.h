#pragma once

// What the fuzzers' own mutators share. Those keep an input well-formed, so that it gets past the first check.

#include <array>
#include <cstdint>
#include <random>
#include <string>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t mostBytes);

namespace gapline::fuzz {

using Random = std::minstd_rand;

/// As libFuzzer would change these bytes.
inline std::string mutatedText(std::string text)
{
    constexpr size_t kMostGrowth = 64;
    const size_t size = text.size();
    text.resize(size + kMostGrowth);
    text.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(text.data()), size, text.size()));
    return text;
}

/// One near it, or near a limit. It wraps around, so it also gives negative numbers.
inline uint64_t mutatedNumber(uint64_t number, Random& random)
{
    const uint64_t power = uint64_t{1} << random() % 64;
    const uint64_t step = uint64_t{1} << random() % 24;
    const std::array<uint64_t, 8> choices{number + step, number - step, number + power, number - power,
                                          power,         power - 1,     0 - power,      random() % 4};
    return choices[random() % choices.size()];
}

/// Puts the mutant in the input's place if it fits, and returns the input's size.
inline size_t handBack(const std::string& mutant, uint8_t* data, size_t size, size_t mostBytes)
{
    if (mutant.size() > mostBytes)
        return size;
    std::copy(mutant.begin(), mutant.end(), data);
    return mutant.size();
}

} // namespace gapline::fuzz
