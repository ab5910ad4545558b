// The small job, linked to a loader: as a program, and as a plug-in that `opener` loads.

#include "tests/targets/small_job.h"

#include <unistd.h>

#define BY_LINKING(name) name

GAPLINE_EXPORT int runJob()
{
    return getuid() != geteuid() ? 1 : SMALL_JOB(BY_LINKING);
}

#ifndef AS_PLUGIN
int main()
{
    return runJob();
}
#endif
