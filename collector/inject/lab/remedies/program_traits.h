#pragma once

// What a program's code can do that a guard has to allow for. In doubt, the answer is yes.

#include "collector/inject/lab/call.h"
#include "collector/inject/lab/objects.h"

#include <map>
#include <string>

namespace gapline::inject::lab {

/// Whether a built program has global variables, on any of its devices.
bool hasGlobals(const Call& call, cl_program program);

/// For a program from source that is compiled now. The headers are those of clCompileProgram, by name.
bool compilationMayPrint(const Program& program, const char* options, std::map<std::string, std::string> headers);
/// For the arguments of a clCreateProgramWithBinary that has succeeded.
bool binariesMayPrint(const Call& call, cl_uint count, const cl_device_id* devices, const size_t* lengths,
                      const unsigned char** binaries);

} // namespace gapline::inject::lab
