"""Makes md.py's calls on the null driver. `md_calls.py LIBRARY`. Prints the nanoseconds of a step."""

import ctypes
import statistics
import sys
import time

BATCHES = 300
STEPS = 20
STEP_SECONDS = 170e-6

library = ctypes.PyDLL(sys.argv[1])
library.takeSteps.restype = ctypes.c_int64


def simulate() -> float:
    nanoseconds = library.takeSteps(STEPS)
    # At OpenMM's pace the recorder keeps up. A sleep would give the core and its caches away.
    until = time.perf_counter() + STEPS * STEP_SECONDS
    while time.perf_counter() < until:
        pass
    return nanoseconds / STEPS


def run() -> float:
    return simulate()


print("step", round(statistics.median(run() for _ in range(BATCHES))))
