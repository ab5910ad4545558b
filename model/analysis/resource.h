#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace gapline {

/// What a run's time can go to.
enum class Resource : uint8_t {
    Host,
    Kernels,
    Transfers,
    Waits, ///< Launch and synchronisation overhead: the hand-overs between host and device.
};
inline constexpr std::array kResources{Resource::Host, Resource::Kernels, Resource::Transfers, Resource::Waits};

/// As in the JSON: "host".
constexpr const char* keyOf(Resource resource)
{
    constexpr std::array kKeys{"host", "kernels", "transfers", "waits"};
    return kKeys[static_cast<size_t>(resource)];
}

struct ResourceTimes {
    std::array<int64_t, kResources.size()> ns{};

    int64_t& operator[](Resource resource) { return ns[static_cast<size_t>(resource)]; }
    int64_t operator[](Resource resource) const { return ns[static_cast<size_t>(resource)]; }
};

} // namespace gapline
