#pragma once

// Chooses the commands that are timed, by the mode of the recording. timing_policy.h has the mode `auto`.

#include "collector/inject/core/call_arguments.h"
#include "collector/inject/tracer/queues.h"

#include <bit>

namespace gapline::inject::tracer {

inline constinit TimingPolicy g_timingPolicy;

/// What the host can see of how long a command will take.
struct Shape {
    uint64_t codeAndSize = 0;
    uint64_t scalars = 0;
};

Shape shapeOfLaunch(cl_kernel kernel, cl_uint dimensions, const size_t* size);

/// From an enqueue's arguments after the queue. Nearly every transfer has its bytes as the last size.
template <class... Args>
Shape shapeOf(Args... args)
{
    if (g_settings.timeOneIn <= 1)
        return {};
    const std::tuple all{args...};
    if constexpr (sizeof...(Args) == 8 && std::is_same_v<std::tuple_element_t<0, std::tuple<Args...>>, cl_kernel>) {
        return shapeOfLaunch(std::get<0>(all), std::get<1>(all), std::get<3>(all));
    } else {
        return {static_cast<uint64_t>(std::bit_width(lastOf<size_t>(args...)))};
    }
}

/// `hasEvent`: the program asks for the command's event itself.
TimingChoice chooseTiming(Queue& queue, cl_command_type type, Shape shape, bool hasEvent);

/// Call it once the timestamps that the wait covers have been read.
inline void noteWait(Queue* queue, const wire::CallRecord& wait, bool isDrained)
{
    if (queue && g_settings.timeOneIn == wire::Settings::kAutoTiming)
        g_timingPolicy.noteWait(queue->forecast, wait.startNs, wait.endNs, isDrained);
}

} // namespace gapline::inject::tracer
