// The small job, in a program that is not linked to a loader.
//
//   opener loader NAME        opens a loader and looks each function up
//   opener global NAME        opens it globally and looks in the default scope
//   opener plugin PATH...     runs plug-ins in local scope, as Python does
//   opener deep PATH          the same with RTLD_DEEPBIND
//   opener probe              asks whether OpenCL is there

#include "tests/targets/small_job.h"

#include <dlfcn.h>
#include <string_view>

#define BY_LOOK_UP(name) reinterpret_cast<decltype(&::name)>(dlsym(library, #name))

int main(int argc, char** argv)
{
    const std::string_view mode = argv[1];
    if (mode == "probe") {
        const bool isThere = dlsym(RTLD_DEFAULT, "clGetPlatformIDs") || dlsym(dlopen(nullptr, RTLD_NOW), "clFinish");
        std::printf("there %d, error %d\n", isThere, dlerror() != nullptr);
        return 0;
    }
    int status = 0;
    for (int i = 2; i < argc; ++i) {
        void* library = dlopen(argv[i], RTLD_LAZY | (mode == "deep"     ? RTLD_DEEPBIND
                                                     : mode == "global" ? RTLD_GLOBAL
                                                                        : 0));
        if (!library)
            return std::puts(dlerror()), 2;
        if (mode == "global")
            library = RTLD_DEFAULT;
        const bool isPlugin = mode == "plugin" || mode == "deep";
        status |= isPlugin ? reinterpret_cast<int (*)()>(dlsym(library, "runJob"))() : SMALL_JOB(BY_LOOK_UP);
    }
    return status;
}
