#include "collector/helper/replay/macros.h"

#include "collector/helper/replay/build.h"
#include "model/base/strings.h"

#include <algorithm>

namespace gapline::helper {
namespace {

/// Its text has a line for each name, which starts with a plus if that is defined.
std::string macroProbeFor(const std::vector<std::string>& names)
{
    std::string source = "#define GAPLINE_QUOTE(...) #__VA_ARGS__\n"
                         "#define GAPLINE_TEXT(...) GAPLINE_QUOTE(__VA_ARGS__)\n"
                         "__constant char gapline_text[] = \"\"\n";
    for (const std::string& name : names)
        source += fmt::format("#ifdef {0}\n\"+\" GAPLINE_TEXT({0})\n#endif\n\"\\n\"\n", name);
    return source + R"(;
        __kernel void gapline_macros(__global char* gapline_out, unsigned gapline_room)
        {
            for (unsigned gapline_i = 0; gapline_i < sizeof gapline_text && gapline_i < gapline_room; ++gapline_i)
                gapline_out[gapline_i] = gapline_text[gapline_i];
        })";
}

} // namespace

std::vector<DriverMacro> askMacros(const AskMacros& request)
{
    constexpr cl_uint kRoom = 1 << 20;
    constexpr size_t kOne = 1;
    const Device device = openDeviceFor(request.launch);
    cl_program program = device.createProgram(macroProbeFor(request.names));
    device.build(program, request.launch.program.options);
    cl_kernel kernel = CREATED(clCreateKernel, program, "gapline_macros");
    std::string text(kRoom, '\0');
    cl_mem buffer = CREATED(clCreateBuffer, device.context, CL_MEM_COPY_HOST_PTR, kRoom, text.data());
    CHECKED(clSetKernelArg, kernel, 0, sizeof(cl_mem), &buffer);
    CHECKED(clSetKernelArg, kernel, 1, sizeof kRoom, &kRoom);
    CHECKED(clEnqueueNDRangeKernel, device.queue, kernel, 1, nullptr, &kOne, &kOne, 0, nullptr, nullptr);
    CHECKED(clEnqueueReadBuffer, device.queue, buffer, CL_TRUE, 0, kRoom, text.data(), 0, nullptr, nullptr);
    if (std::ranges::count(text, '\n') != std::ssize(request.names))
        throw Error("its answer was cut short");

    std::vector<DriverMacro> macros;
    std::string_view rest = text;
    for (const std::string& name : request.names) {
        const std::string_view line = before(rest, "\n");
        macros.push_back({name, !line.empty(), std::string(after(line, "+"))});
        rest = after(rest, "\n");
    }
    return macros;
}

} // namespace gapline::helper
