#pragma once

#include "collector/driver/info.h"

#include <algorithm>
#include <cstdio>

namespace gapline {

/// AMD's cl_device_topology_amd, which the Khronos headers lack.
struct TopologyAmd {
    static constexpr cl_uint kPcie = 1;
    cl_uint type;
    std::array<cl_uchar, 17> unused;
    cl_uchar bus;
    cl_uchar device;
    cl_uchar function;
};

template <class Api>
size_t indexInPlatform(const Api& api, cl_device_id device)
{
    auto* const platform = infoFrom<cl_platform_id>(api.getDeviceInfo, device, CL_DEVICE_PLATFORM);
    std::array<cl_device_id, 64> devices{};
    api.getDeviceIds(platform, CL_DEVICE_TYPE_ALL, cl_uint{devices.size()}, devices.data(), nullptr);
    return static_cast<size_t>(std::find(devices.begin(), devices.end(), device) - devices.begin());
}

/// Names a root device. It is the same for every process on this host, and different for two equal cards.
template <class Api>
ShortText identityOf(const Api& api, cl_device_id device)
{
    constexpr cl_device_info kPciBusNv = 0x4008;
    constexpr cl_device_info kPciSlotNv = 0x4009;
    constexpr cl_device_info kPciDomainNv = 0x400A;
    constexpr cl_device_info kTopologyAmd = 0x4037;
    using Uuid = std::array<unsigned char, CL_UUID_SIZE_KHR>;
    const auto has = [&](const char* name) { return hasExtension(api, device, name); };
    const auto number = [&](cl_device_info name) { return infoFrom<cl_uint>(api.getDeviceInfo, device, name); };

    Uuid uuid{};
    if (has("cl_khr_device_uuid"))
        uuid = infoFrom<Uuid>(api.getDeviceInfo, device, CL_DEVICE_UUID_KHR);
    TopologyAmd amd{};
    if (has("cl_amd_device_attribute_query"))
        amd = infoFrom<TopologyAmd>(api.getDeviceInfo, device, kTopologyAmd);

    ShortText text{};
    if (uuid != Uuid{}) {
        char* end = stpcpy(text.data(), "uuid:");
        for (const unsigned char byte : uuid)
            end += snprintf(end, 3, "%02x", byte);
    } else if (has("cl_khr_pci_bus_info")) {
        const auto pci = infoFrom<cl_device_pci_bus_info_khr>(api.getDeviceInfo, device, CL_DEVICE_PCI_BUS_INFO_KHR);
        snprintf(text.data(), text.size(), "pci:%04x:%02x:%02x.%x", pci.pci_domain, pci.pci_bus, pci.pci_device,
                 pci.pci_function);
    } else if (amd.type == TopologyAmd::kPcie) {
        snprintf(text.data(), text.size(), "pci:%02x:%02x.%x", amd.bus, amd.device, amd.function);
    } else if (has("cl_nv_device_attribute_query")) {
        snprintf(text.data(), text.size(), "pci:%04x:%02x:%02x", number(kPciDomainNv), number(kPciBusNv),
                 number(kPciSlotNv));
    } else {
        snprintf(text.data(), text.size(), "index:%zu:%.200s", indexInPlatform(api, device),
                 platformNameOf(api, device).data());
    }
    return text;
}

} // namespace gapline
