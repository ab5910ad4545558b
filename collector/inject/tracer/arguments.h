#pragma once

// Kernel arguments that are passed by value. Setting one is the most frequent call of most programs.

#include "collector/inject/tracer/call.h"

#include <bit>

namespace gapline::inject::tracer {

/// Small numbers often select a mode, so each is a class of its own. Others count by their power of two.
inline uint8_t magnitudeOf(uint64_t value)
{
    constexpr uint64_t kSmallCount = 8;
    return static_cast<uint8_t>(value < kSmallCount ? value : kSmallCount + std::bit_width(value));
}

template <class T>
T valueAt(const void* bytes)
{
    T value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

/// A struct or a vector counts by its leading words. Without a value, the size is that of local memory.
inline uint8_t magnitudeOf(size_t bytes, const void* value)
{
    constexpr size_t kMostBytes = 64;
    if (!value)
        return magnitudeOf(bytes);
    if (bytes == sizeof(uint32_t)) [[likely]]
        return magnitudeOf(valueAt<uint32_t>(value));
    if (bytes == sizeof(uint64_t))
        return magnitudeOf(valueAt<uint64_t>(value));
    uint8_t hash = 0;
    for (size_t at = 0; at < std::min(bytes, kMostBytes); at += sizeof(uint32_t)) {
        uint32_t word = 0;
        memcpy(&word, static_cast<const char*>(value) + at, std::min(sizeof word, bytes - at));
        hash = static_cast<uint8_t>(31 * hash + magnitudeOf(word));
    }
    return hash;
}

inline cl_int setArgument(Call& call, PointerTo<Function::clSetKernelArg> real, cl_kernel kernel, cl_uint index,
                          size_t bytes, const void* value)
{
    const cl_int result = call.invoke(real, kernel, index, bytes, value);
    if (result != CL_SUCCESS) [[unlikely]] {
        call.publish();
        return result;
    }
    const bool canBeMemory = bytes == sizeof(cl_mem);
    const Handle* memory = canBeMemory && value ? findHandle(valueAt<void*>(value)) : nullptr;
    if (Handle* handle = call.subject)
        handle->scalarSizes[index % handle->scalarSizes.size()] = memory ? 0 : magnitudeOf(bytes, value);

    wire::CallRecord& record = call.record;
    record.detail = static_cast<int32_t>(index);
    if (!call.isSilent() && wire::PackedArgumentRecord::fits(record, idOf(memory))) [[likely]] {
        emit(wire::PackedArgumentRecord::of(record, idOf(memory), canBeMemory));
        return result;
    }
    if (canBeMemory)
        emit(wire::KernelArgumentRecord{idOf(memory), 0});
    call.publish();
    return result;
}

} // namespace gapline::inject::tracer
