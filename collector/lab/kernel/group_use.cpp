#include "collector/lab/kernel/group_use.h"

#include "collector/lab/kernel/kernel_code.h"

namespace gapline {

std::string howItObservesGroups(const CapturedProgram& program, const std::string& kernel)
{
    // The standard's functions, then vendors' and the ways to reach a compiler's own.
    static constexpr std::array kPrefixes{"get_local_",
                                          "get_group_id",
                                          "get_num_groups",
                                          "get_enqueued_",
                                          "reqd_work_group_size",
                                          "__local",
                                          "work_group_",
                                          "memory_scope_work_group",
                                          "memory_scope_sub_group",
                                          "__OPENCL_MEMORY_SCOPE",
                                          "__opencl_atomic",
                                          "sub_group_",
                                          "get_sub_group_",
                                          "get_max_sub_group_",
                                          "get_num_sub_",
                                          "async_work_",
                                          "wait_group_",
                                          "enqueue_kernel",
                                          "to_local",
                                          "intel_",
                                          "qcom_",
                                          "arm_get_",
                                          "__asm",
                                          "__builtin_",
                                          "__nv",
                                          "__spirv",
                                          "__ockl",
                                          "__amdgcn",
                                          "address_space",
                                          "__address_space",
                                          "opencl_local",
                                          "_local_",
                                          "_group_",
                                          "_num_groups",
                                          "_Z"};

    const KernelCode code(program, kernel);
    if (!code.gap().empty())
        return code.gap();
    for (const char* prefix : kPrefixes) {
        if (const std::string name = code.nameStartingWith(prefix); !name.empty())
            return (code.has(name) ? "it uses " : "its macros could spell ") + name;
    }
    for (const std::string word : {"local", "barrier", "asm", "memory_scope"}) {
        if (code.nameStartingWith(word) == word)
            return word == "local" ? "it uses local memory" : "it uses " + word;
    }
    return {};
}

} // namespace gapline
