#include "collector/launch/rank.h"

#include "model/base/strings.h"

#include <sys/utsname.h>
#include <unistd.h>

namespace gapline {

std::optional<int64_t> rankIn(const Environment& environment)
{
    // Slurm's comes last: under mpirun in a batch job, it numbers the nodes' daemons.
    for (const char* name :
         {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID", "SLURM_PROCID"}) {
        if (const std::optional<uint32_t> rank = parseInteger<uint32_t>(environment.value(name)))
            return rank;
    }
    return std::nullopt;
}

std::string hostName()
{
    utsname system{};
    uname(&system);
    return system.nodename;
}

std::string expandFileName(const std::string& pattern)
{
    std::string name;
    for (size_t i = 0; i < pattern.size(); ++i) {
        const char letter = pattern[i] == '%' ? pattern[i + 1] : '\0';
        if (letter == 'r')
            name += std::to_string(rankIn(Environment::inherited()).value_or(0));
        else if (letter == 'p')
            name += std::to_string(getpid());
        else
            name += letter == 'h' ? hostName() : std::string(1, pattern[i]);
        i += letter == 'r' || letter == 'p' || letter == 'h' || letter == '%';
    }
    return name;
}

} // namespace gapline
