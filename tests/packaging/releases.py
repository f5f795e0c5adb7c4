#!/usr/bin/env python3
"""usage: releases.py PREFIX

Prints what programs may rely on in the Aquila that is installed at PREFIX, leaving out what the
lists in releases/ already have. $CLANG names the clang that reads its headers.

A fact is a place, such as a library or a header, and a line. In a list, a heading in brackets names
the places of the lines below it. A header's line is a C expression, " = " and its value.
"""

import json
import re
import sys
from pathlib import Path

sys.dont_write_bytecode = True
HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent / "abi"))
from facts import compile_with, evaluate, expressions, output_of

FOLDER = HERE / "releases"
HAS_TYPE = "#define HAS_TYPE(name, ...) __builtin_types_compatible_p(__typeof__(name), __VA_ARGS__)\n"


def read(file):
    facts, places = set(), []
    for line in file.read_text().splitlines():
        if line.startswith("["):
            places = line.strip("[]").split()
        elif line:
            facts.update((place, line) for place in places)
    return facts


def header(prefix, name):
    return f"#include <aquila/{name}>\n{HAS_TYPE}", [f"-I{prefix}/include"]


def names_in(prefix):
    """All the facts but the headers'."""
    libdir = next(prefix.rglob("libaquila.a")).parent
    for path in (path for path in prefix.rglob("*") if path.is_file()):
        follows_libdir = libdir in path.parents and "cmake" not in path.relative_to(prefix).parts
        name = f"LIBDIR/{path.relative_to(libdir)}" if follows_libdir else str(path.relative_to(prefix))
        # The modulefile is named for the version, which each release may change.
        yield "files", re.sub(r"(?<=modulefiles/aquila/).*", "VERSION", name)
    for library in libdir.glob("aquila/libamdhip64.so.*"):
        symbols = re.findall(r" [^A] (\S+)", output_of("nm", "-D", "--defined-only", library))
        yield from ((library.name, symbol) for symbol in symbols)
    for program in prefix.glob("bin/*"):
        options = re.findall(r"(?<=  |, )--?\w[\w-]*", output_of(program, "--help"))
        yield from ((program.name, option) for option in options)
    table = output_of(prefix / "bin/aquila-info", "--settings")
    for name, default in re.findall(r"^\| `(\w+)` \| (.*?) \|", table, re.MULTILINE):
        yield "settings", f"{name}, by default {default}"
    strings = output_of("strings", "--data", libdir / "aquila/libsimgpu.so")
    yield from (("settings", name) for name in re.findall(r"^SIMGPU_\w+$", strings, re.MULTILINE))


def declarations(source):
    """An expression for each size, offset, constant, type and function that a header declares."""
    found = set(expressions(source).values())
    aliases = re.findall(r"^#define ((?:hip|HIP_)\w+) ([a-zA-Z]\w*)$", compile_with(source, "-E", "-dM"), re.MULTILINE)
    for node in json.loads(compile_with(source, "-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]:
        name = node.get("name", "")
        if re.match("hip|HIP_|aquila_", name):
            for spelling in (name, *(alias for alias, meant in aliases if meant == name)):
                if node["kind"] == "FunctionDecl":
                    found.add(f"HAS_TYPE({spelling}, {node['type']['qualType']})")
                elif node["kind"] == "TypedefDecl":
                    found.add(f"sizeof({spelling})")
    return found


def values_in(prefix, name, wanted):
    values = evaluate(header(prefix, name), {expression: expression for expression in wanted})
    return {(name, f"{expression} = {value}") for expression, value in values.items()}


def broken_by(prefix):
    """The releases' facts that do not hold at `prefix`. The compiler names any name that a header lost."""
    promised = set().union(*map(read, FOLDER.glob("*.txt")))
    present = set(names_in(prefix))
    for name in {place for place, _ in promised if place.endswith(".h")}:
        present |= values_in(prefix, name, {line.rsplit(" = ", 1)[0] for place, line in promised if place == name})
    return promised - present


def main(prefix):
    facts, seen = set(names_in(prefix)), set()
    # hip7.h includes hip.h, whose facts it need not repeat.
    for path in sorted(prefix.glob("include/aquila/*.h")):
        declared = declarations(header(prefix, path.name))
        facts |= values_in(prefix, path.name, declared - seen)
        seen |= declared
    places_of, sections = {}, {}
    for place, line in sorted(facts.difference(*map(read, FOLDER.glob("*.txt")))):
        places_of.setdefault(line, []).append(place)
    for line, places in places_of.items():
        sections.setdefault(" ".join(places), []).append(line)
    print("\n\n".join("\n".join([f"[{places}]", *lines]) for places, lines in sorted(sections.items())))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "bin/aquila-run").exists():
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
