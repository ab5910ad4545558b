"""Runs code that is freed at once, so that the next gets its addresses: python_reuse.py calls|samples.

It needs no package, so that any interpreter can run it.
"""

import ctypes
import functools
import sys
import time

# A release of nothing fails in the loader, and has a stack like any other call.
call = functools.partial(ctypes.CDLL("libOpenCL.so.1").clReleaseSampler, None)


def run(source: str, path: str, seconds: float = 0) -> None:
    names = {"call": call, "sleep": time.sleep, "seconds": seconds}
    exec(compile(source, path, "exec"), names)
    names.clear()


def calls() -> None:
    """Prints the site of each call."""
    for number in range(100, 400):
        run(f"def f{number}():\n    call()\nf{number}()", f"/cell{number}.py")
        print(f"/cell{number}.py:2")
    # These differ only near the end of their line tables.
    for number in range(20):
        run("def same():\n" + "    x = 1\n" * 20 + "\n" * number + "    call()\nsame()", "/same.py")
        print(f"/same.py:{22 + number}")


def samples() -> None:
    """Only one script of twenty reaches its last line."""
    for number in range(20):
        run("call(), sleep(0.01)\nif seconds:\n    sleep(seconds)", f"/case{number:02}.py", 0.5 * (number == 15))


globals()[sys.argv[1]]()
