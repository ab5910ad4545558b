// Programs with a wait after each launch, which does more than keep their commands in order.

#include "tests/targets/scenario.h"

#include <fstream>

using namespace scenario;

namespace {

constexpr int kRounds = 20;

cl_program fromSource(const Rig& rig, const std::string& source)
{
    const char* text = source.c_str();
    return clCreateProgramWithSource(rig.context, 1, &text, nullptr, Checked());
}

cl_program built(cl_program program, const std::string& options = "")
{
    ok(clBuildProgram(program, 0, nullptr, options.c_str(), nullptr, nullptr));
    return program;
}

cl_program reloaded(const Rig& rig, cl_program program)
{
    const auto bytes = info<size_t>(clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    std::vector<unsigned char> binary(bytes);
    const unsigned char* data = binary.data();
    ok(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof data, &data, nullptr));
    return clCreateProgramWithBinary(rig.context, 1, &rig.device, &bytes, &data, nullptr, Checked());
}

/// Its kernel "tell" calls SAY, which `way` makes stand for `function`.
cl_program teller(const Rig& rig, const std::string& way, const std::string& function)
{
    const std::string kernel = "void ignore(constant char* format, int value) {}\n"
                               "kernel void tell(global int* v) { SAY(\"device %d\\n\", ++v[0]); }\n";
    const std::string macro = "#define SAY " + function + "\n";
    if (way == "option")
        return built(fromSource(rig, kernel), "-D SAY=" + function);
    if (way == "binary")
        return built(reloaded(rig, built(fromSource(rig, macro + kernel))));
    if (way == "header") {
        std::ofstream("say.h") << macro;
        return built(fromSource(rig, "#include \"say.h\"\n" + kernel), "-I.");
    }
    // The other part of the link has the macro, from a header that is no file.
    cl_program header = fromSource(rig, macro);
    const char* headerName = "given.h";
    const std::vector<cl_program> parts{
        fromSource(rig, "void say(int value); kernel void tell(global int* v) { say(++v[0]); }"),
        fromSource(rig, "#include \"given.h\"\nvoid ignore(constant char* format, int value) {}\n"
                        "void say(int value) { SAY(\"device %d\\n\", value); }")};
    ok(clCompileProgram(parts[0], 0, nullptr, nullptr, 0, nullptr, nullptr, nullptr, nullptr));
    ok(clCompileProgram(parts[1], 0, nullptr, nullptr, 1, &header, &headerName, nullptr, nullptr));
    return clLinkProgram(rig.context, 0, nullptr, nullptr, 2, parts.data(), nullptr, nullptr, Checked());
}

void tellInTurns(const std::string& way, const std::string& function)
{
    const Rig rig;
    cl_kernel tell = clCreateKernel(teller(rig, way, function), "tell", Checked());
    ok(clSetKernelArg(tell, 0, sizeof(cl_mem), &rig.buffer));
    const size_t one = 1;
    for (int i = 0; i < kRounds; ++i) {
        ok(clEnqueueNDRangeKernel(rig.queue, tell, 1, nullptr, &one, &one, 0, nullptr, nullptr));
        ok(clFinish(rig.queue));
        announce("host");
    }
    printf("sum %d\n", rig.read());
}

} // namespace

/// The argument says how the kernel comes by printf: header, option, link or binary.
SCENARIO(printing_kernel)
{
    tellInTurns(argument, "printf");
}

/// The same, with a function that prints nothing.
SCENARIO(silent_kernel)
{
    tellInTurns(argument, "ignore");
}

/// Each round has a buffer of its own, of 1 MiB. With "callback", the buffer is small and has a destructor callback.
SCENARIO(buffer_per_round)
{
    const Rig rig;
    const bool hasCallback = argument == "callback";
    for (int i = 0; i < kRounds; ++i) {
        cl_mem own = rig.newBuffer(hasCallback ? Rig::kBytes : 1 << 20);
        if (hasCallback)
            ok(clSetMemObjectDestructorCallback(
                own, [](cl_mem, void*) {}, nullptr));
        ok(clSetKernelArg(rig.kernel, 0, sizeof(cl_mem), &own));
        rig.launch();
        ok(clFinish(rig.queue));
        ok(clReleaseMemObject(own));
    }
    rig.read();
}

SCENARIO(callback_per_round)
{
    const Rig rig;
    for (int i = 0; i < kRounds; ++i) {
        cl_event event = nullptr;
        rig.launch(nullptr, {}, &event);
        ok(clSetEventCallback(
            event, CL_COMPLETE, [](cl_event, cl_int, void*) {}, nullptr));
        ok(clFinish(rig.queue));
        ok(clReleaseEvent(event));
    }
    rig.read();
}
