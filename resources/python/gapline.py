"""Names the phases of a Python program in its Gapline timeline. Untraced, a phase does nothing.

    with gapline.phase("solve"):        @gapline.phase("step")
        ...                             def step(): ...

This file needs only the standard library, and works without Gapline. Copy it into a project as it is.
"""

from __future__ import annotations

import functools
import sys
from typing import Any, Callable, Generator, TypeVar, cast

__all__ = ["phase"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _find_tracer() -> Any:  # noqa: ANN401
    """Returns the process's own symbols if Gapline's tracer is among them, and otherwise None."""
    if sys.platform != "linux":
        return None
    try:
        import ctypes

        # PyDLL keeps the interpreter's lock, so a phase does not make its thread wait for another's turn.
        tracer = ctypes.PyDLL(None)
        tracer.gapline_phase_open_v1.argtypes = [ctypes.c_char_p]
        tracer.gapline_phase_open_v1.restype = ctypes.c_uint64
        tracer.gapline_phase_close_v1.argtypes = [ctypes.c_uint64]
        tracer.gapline_phase_close_v1.restype = None
    except (ImportError, AttributeError, OSError):
        return None
    return tracer


_tracer = _find_tracer()


class phase:
    """A named stretch of time, as a context manager or a decorator.

    Each phase ends by itself, so those of generators and asyncio tasks may overlap in any order.
    """

    __slots__ = ("_name", "_open")

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError(f'a phase needs a name, as in gapline.phase("solve"), and not {name!r}')
        self._name = name
        # The frame and the tracer's handle for each use that has not ended. Threads and tasks can share one object.
        self._open: list[tuple[int, int]] = []

    def __enter__(self) -> None:
        if _tracer is not None:
            name = self._name.replace("\0", "\\x00").encode("utf-8", "backslashreplace")
            self._open.append((id(sys._getframe(1)), _tracer.gapline_phase_open_v1(name)))

    def __exit__(self, *exception: object) -> None:
        if not self._open:
            return
        uses = self._open[::-1]
        frame = id(sys._getframe(1))
        # Under an ExitStack the frames differ, and the latest use is the one that ends.
        ended = uses[0]
        for use in uses:
            if use[0] == frame:
                ended = use
                break
        _tracer.gapline_phase_close_v1(ended[1])
        try:
            self._open.remove(ended)
        except ValueError:
            pass  # Another thread's ExitStack chose the same use.

    def __call__(self, function: _Function) -> _Function:
        # The import takes milliseconds, which a program without decorators need not pay.
        import inspect

        name = self._name
        if inspect.isasyncgenfunction(function):
            raise TypeError("gapline.phase cannot decorate an asynchronous generator; use `with` inside it")

        # A call of these two kinds only makes an object, and the work comes when that is run.
        async def coroutine_wrapper(*arguments: object, **keywords: object) -> object:
            with phase(name):
                return await function(*arguments, **keywords)

        def generator_wrapper(*arguments: object, **keywords: object) -> Generator[object, object, object]:
            with phase(name):
                return (yield from function(*arguments, **keywords))

        def wrapper(*arguments: object, **keywords: object) -> object:
            with phase(name):
                return function(*arguments, **keywords)

        chosen: Callable[..., object] = wrapper
        if inspect.iscoroutinefunction(function):
            chosen = coroutine_wrapper
        elif inspect.isgeneratorfunction(function):
            chosen = generator_wrapper
        return cast(_Function, functools.wraps(function)(chosen))
