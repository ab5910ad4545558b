#!/usr/bin/python3
"""The part of `./dev lint` that parses C and C++. It takes the files and their flags from a finished build.

A build compiles a library in batches of files, which hides two faults. A file can lack an include that its neighbour
has, so each file is parsed alone. Two files can define one local name, and clash only once they share a batch, so
clang-tidy gets all the batches of a library at once. That also parses the library's headers only once.
"""

import argparse
import functools
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Versions before 22 run every check over the system's headers too, which takes most of their time.
CLANG_TIDY = shutil.which("clang-tidy-22") or "clang-tidy"
# A header is common if this share of a library's files includes it.
COMMON_SHARE = 0.75
# To precompile headers takes about as long as to parse them for this many files.
LEAST_USERS = 4


@dataclass
class Unit:
    """One run of the compiler in the build."""

    file: Path
    output: str
    compiler: str
    flags: list[str]
    sources: list[Path]


def read_units(build: Path) -> Iterator[Unit]:
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        if file.name.startswith("mocs_compilation"):
            continue
        words = shlex.split(entry["command"])
        sources = [file]
        if file.parent.name == "Unity":
            sources = [Path(path) for path in re.findall(r'#include "(.*)"', file.read_text())]
        end_of_flags = words.index("-o")
        yield Unit(file, words[end_of_flags + 1], words[0], words[1:end_of_flags], sources)


def tidy_commands(units: list[Unit]) -> list[list[str]]:
    libraries: dict[str, list[Unit]] = {}
    for unit in units:
        # Batches with a name in place of a number are kept apart on purpose, as are files outside any batch.
        libraries.setdefault(re.sub(r"/Unity/unity_\d+_", "/Unity/", unit.output), []).append(unit)

    # Sources that are built into several targets are checked once for each set of macros.
    commands: dict[object, list[str]] = {}
    for first, *others in libraries.values():
        sources = tuple(source for unit in (first, *others) for source in unit.sources)
        macros = tuple(flag for flag in first.flags if flag.startswith("-D"))
        included = [word for unit in others for word in ("-include", str(unit.file))]
        tidy = [CLANG_TIDY, f"--config-file={ROOT / '.clang-tidy'}", "--quiet", str(first.file)]
        if sources[0].is_relative_to(ROOT / "tests"):
            # Tests use RapidJSON's document.h. Debian 12's has an unused template that Clang 19 and later reject.
            tidy += ["--extra-arg=-fdelayed-template-parsing", "--extra-arg=-Wno-delayed-template-parsing-in-cxx20"]
        commands.setdefault((sources, macros), [*tidy, "--", *first.flags, *included])
    return list(commands.values())


@functools.cache
def library_headers(file: Path) -> frozenset[str]:
    """The headers of C++, Qt, fmt and GoogleTest that a file includes, itself or through the project's headers."""
    text = file.read_text()
    headers = set(re.findall(r"^#include <(\w+|fmt/.*|gtest/.*)>", text, re.MULTILINE))
    for name in re.findall(r'^#include "(.*\.h)"', text, re.MULTILINE):
        if (ROOT / name).exists():
            headers |= library_headers(ROOT / name)
    return frozenset(headers)


def batched_sources(units: list[Unit]) -> dict[tuple[str, ...], list[Path]]:
    """The files that the build never compiles alone, by their compiler and flags."""
    seen = {unit.sources[0] for unit in units if len(unit.sources) == 1}
    groups: dict[tuple[str, ...], list[Path]] = {}
    for unit in units:
        for source in unit.sources:
            if source not in seen:
                seen.add(source)
                groups.setdefault((unit.compiler, *unit.flags, "-U_GLIBCXX_ASSERTIONS"), []).append(source)
    return groups


def each_parses_alone(compiler: tuple[str, ...], sources: list[Path]) -> bool:
    """The headers that most of the files include are precompiled. Only a file that includes all of them gets them."""
    counts = Counter(header for source in sources for header in library_headers(source))
    common = {header for header, count in counts.items() if count >= COMMON_SHARE * len(sources)}
    users = {source for source in sources if common <= library_headers(source)}
    with tempfile.TemporaryDirectory() as folder:
        header = Path(folder, "common.h")
        header.write_text("".join(f"#include <{name}>\n" for name in sorted(common)))
        if len(users) >= LEAST_USERS and not passes([*compiler, "-x", "c++-header", str(header)]):
            return False
        results = []
        for source in sources:
            included = ["-include", str(header)] if source in users else []
            results.append(passes([*compiler, *included, "-fsyntax-only", str(source)]))
    return all(results)


def passes(command: list[str]) -> bool:
    result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("pattern", nargs="?", default="", help="only the targets that match this, such as model-store")
    parser.add_argument("--only", choices=["tidy", "alone"])
    arguments = parser.parse_args()

    units = [unit for unit in read_units(arguments.build) if re.search(arguments.pattern, unit.output)]
    if not units:
        parser.error("nothing in the build matches")
    checks = []
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if arguments.only != "tidy":
            checks += [pool.submit(each_parses_alone, *group) for group in batched_sources(units).items()]
        if arguments.only != "alone":
            checks += [pool.submit(passes, command) for command in tidy_commands(units)]
    return 0 if all(check.result() for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
