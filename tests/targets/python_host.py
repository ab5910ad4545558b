"""PyOpenCL programs whose host code is what matters: python_host.py NAME [fixed]."""

import sys
import threading
import time

import numpy as np
import pyopencl as cl

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void add(global int *a) { a[get_global_id(0)] += 1; }").build()
data = cl.Buffer(context, cl.mem_flags.READ_WRITE, 256)
kept = program.add


def step() -> None:
    kept(queue, (64,), None, data)
    queue.finish()


def assemble() -> None:
    end = time.monotonic() + 0.03
    while time.monotonic() < end:
        pass


def factorise() -> None:
    end = time.monotonic() + 0.06
    while time.monotonic() < end:
        sum(i * i for i in range(100))


def order() -> None:
    end = time.monotonic() + 0.045
    while time.monotonic() < end:
        np.sort(np.arange(50_000) * 7919 % 10007)


def nap() -> None:
    time.sleep(0.04)


def known_times() -> None:
    """Prints what it has measured itself."""
    totals = dict.fromkeys((assemble, factorise, order, nap), 0)
    for _ in range(8):
        for function in totals:
            totals[function] -= time.monotonic_ns()
            function()
            totals[function] += time.monotonic_ns()
        step()
    print(*(f"{function.__name__} {ns}" for function, ns in totals.items()))


def worker() -> None:
    def produce() -> None:
        for _ in range(12):
            assemble()

    for _ in range(2):
        thread = threading.Thread(target=produce)
        thread.start()
        thread.join()
        step()


def look_up() -> None:
    for _ in range(500):
        kernel = kept if "fixed" in sys.argv else program.add
        kernel(queue, (64,), None, data)
    queue.finish()


def start_up() -> None:
    """Takes time before the device's first command."""
    time.sleep(0.1)


start_up()
step()
globals()[sys.argv[1]]()
