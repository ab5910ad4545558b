/* Calls no OpenCL, and is plain C: the tests link it statically, and check that the phase header suits C. */

#include <stdio.h>

#ifdef WITH_PHASES
#include <gapline/phases.h>
#endif

int main(void)
{
#ifdef WITH_PHASES
    gapline_phase_begin("in C");
    gapline_phase_end();
#endif
    return puts("ran") < 0;
}
