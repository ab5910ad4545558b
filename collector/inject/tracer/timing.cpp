#include "collector/inject/tracer/timing.h"

namespace gapline::inject::tracer {
namespace {

TimingChoice chooseByCost(Queue& queue, cl_command_type type, Shape shape, bool hasEvent)
{
    // If the driver profiles the program's event anyway, only reading it is left to pay for.
    constexpr int64_t kInverseReadingShare = 4;
    int64_t costNs = queue.forecast.timingCostNs.get();
    if (hasEvent && !queue.switchesProfiling())
        costNs /= kInverseReadingShare;
    const uint64_t codeHash = mix(mix(shape.codeAndSize, type), static_cast<uint64_t>(queue.deviceId.get()));
    // The end of the thread's last call is recent enough, and costs no reading of the clock.
    return g_timingPolicy.choose(queue.forecast, {codeHash, mix(codeHash, shape.scalars), costNs},
                                 t_thread.quickClock.lastNs());
}

} // namespace

Shape shapeOfLaunch(cl_kernel kernel, cl_uint dimensions, const size_t* size)
{
    const Handle* handle = findHandle(kernel, ObjectKind::Kernel);
    if (!handle)
        return {};
    size_t items = 1;
    for (cl_uint i = 0; size && dimensions <= 3 && i < dimensions; ++i)
        items *= size[i];
    Shape shape{mix(mix(0, handle->codeHash.get()), std::bit_width(items))};
    for (const uint64_t word : std::bit_cast<std::array<uint64_t, 4>>(handle->scalarSizes))
        shape.scalars = mix(shape.scalars, word);
    return shape;
}

TimingChoice chooseTiming(Queue& queue, cl_command_type type, Shape shape, bool hasEvent)
{
    if (!queue.profiles.get() || !isRecording() || g_settings.timeOneIn == 0 ||
        (type == CL_COMMAND_UNMAP_MEM_OBJECT && !g_settings.timeUnmaps))
        return {};
    if (g_settings.timeOneIn == 1)
        return {true};
    if (g_settings.timeOneIn == wire::Settings::kAutoTiming)
        return chooseByCost(queue, type, shape, hasEvent);
    // Drawn at random, since a counter would lock onto the period of a loop.
    t_thread.random += 0x9E3779B97F4A7C15;
    return {(mix(mix(0, t_thread.random), 0) >> 16) % g_settings.timeOneIn == 0};
}

} // namespace gapline::inject::tracer
