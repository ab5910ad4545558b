"""Names phases in every way that Python allows. The argument is the folder of gapline.py."""

import asyncio
import contextlib
import inspect
import os
import sys
import threading
from collections.abc import Iterator

import pyopencl as cl

sys.dont_write_bytecode = True
sys.path.insert(0, sys.argv[1])
import gapline  # noqa: E402

queue = cl.CommandQueue(cl.create_some_context(interactive=False))


def mark() -> None:
    """The test counts these calls to tell where a phase begins and ends."""
    queue.flush()


@gapline.phase("function")
def twice(number: int) -> int:
    mark()
    return 2 * number


@gapline.phase("generator")
def numbers() -> Iterator[int]:
    yield 1
    mark()
    yield 2


def holding(phase: gapline.phase) -> Iterator[None]:
    with phase:
        yield


@gapline.phase("first task")
async def first_task(second_began: asyncio.Event) -> str:
    mark()
    await second_began.wait()
    return "result"


async def tasks() -> None:
    second_began = asyncio.Event()
    first = asyncio.create_task(first_task(second_began))
    await asyncio.sleep(0)
    with gapline.phase("second task"):
        mark()
        second_began.set()
        print(await first)
        mark()


with gapline.phase("outer"):
    print(twice(21), twice.__name__, inspect.iscoroutinefunction(first_task), list(numbers()))

with contextlib.suppress(KeyError), gapline.phase("raises"):
    mark()
    raise KeyError

asyncio.run(tasks())

# Two uses of one object overlap, and the first ends on another thread.
shared = gapline.phase("shared")
early, late = holding(shared), holding(shared)
next(early)
mark()
next(late)
mark()
thread = threading.Thread(target=early.close)
thread.start()
thread.join()
mark()
late.close()

with contextlib.ExitStack() as stack:
    stack.enter_context(gapline.phase("größe\0\udc80 步"))
    mark()

with gapline.phase(""), gapline.phase("forks"):
    child = os.fork()
    if child:
        os.waitpid(child, 0)
        mark()
if not child:
    os._exit(0)

try:
    gapline.phase(twice)
except TypeError:
    print("a phase needs a name", flush=True)

with gapline.phase("never ends"):
    mark()
    os._exit(0)
