// gapline-clang: reads OpenCL C with Clang. It is a process of its own, since drivers load other versions of LLVM.

#include "collector/clang/reader.h"
#include "collector/wire/serve.h"

int main()
{
    using namespace gapline;
    wire::serve<ReadKernel>([](const ReadKernel& request) {
        KernelReading reading = reader::preprocess(request);
        if (reading.unknownMacros.empty() && reading.problem.empty())
            reading.problem = reader::parse(request, reading.tree);
        return archive::pack(reading);
    });
}
