#pragma once

#include "collector/inject/core/loader.h"

#include <algorithm>
#include <string_view>

namespace gapline::inject {

/// A copy of a built program's binaries. Some drivers compile when they are asked for these.
class ProgramBinaries {
public:
    /// There are none if they hold more than `mostBytes` in all.
    ProgramBinaries(const Loader& loader, cl_program program, size_t mostBytes = SIZE_MAX)
        : m_devices(loader, program, CL_PROGRAM_DEVICES), m_sizes(loader, program, CL_PROGRAM_BINARY_SIZES)
    {
        const std::span<const size_t> sizes = m_sizes.as<size_t>();
        size_t bytes = 0;
        for (const size_t size : sizes)
            bytes += size;
        if (bytes == 0 || bytes > mostBytes)
            return;
        // One block holds the list of addresses, and then the binaries.
        const size_t listBytes = sizes.size() * sizeof(char*);
        m_starts = static_cast<char**>(malloc(listBytes + bytes));
        if (!m_starts)
            return;
        char* next = reinterpret_cast<char*>(m_starts) + listBytes;
        for (size_t i = 0; i < sizes.size(); ++i) {
            m_starts[i] = next;
            next += sizes[i];
        }
        if (callBelow<kInfo>(loader, program, CL_PROGRAM_BINARIES, listBytes, m_starts, nullptr) == CL_SUCCESS)
            m_count = sizes.size();
    }
    ~ProgramBinaries() { free(m_starts); }

    std::span<const cl_device_id> devices() const { return m_devices.as<cl_device_id>(); }

    /// Empty if there is none. A sub-device is not listed, and gets the first.
    std::string_view of(cl_device_id device) const
    {
        const auto found = std::ranges::find(devices(), device);
        const size_t at = found == devices().end() ? 0 : static_cast<size_t>(found - devices().begin());
        if (at >= m_count)
            return {};
        return {m_starts[at], m_sizes.as<size_t>()[at]};
    }

private:
    static constexpr Function kInfo = Function::clGetProgramInfo;

    Queried<kInfo> m_devices;
    Queried<kInfo> m_sizes;
    char** m_starts = nullptr;
    size_t m_count = 0;
};

} // namespace gapline::inject
