#!/usr/bin/env python3
"""Prints what a bug report needs: the machine, the build and the results of the latest tests."""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import subprocess
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parent.parent
# The rest of the environment may hold secrets, and is left out.
RELEVANT_VARIABLE = re.compile(
    r"(AMD|AQUILA|GPU|HIP|HSA|ROCM|ROCR|SIMGPU)_|CUDA_VISIBLE_DEVICES$|LD_(AUDIT|LIBRARY_PATH|PRELOAD)$"
)
PASSED = ("OK", "EXPECTEDFAIL")
LINES_KEPT = 200

Test = dict[str, Any]


def contents(path: str | Path) -> str:
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError as error:
        return f"({path}: {error.strerror})"


def output_of(*command: str | Path) -> str:
    try:
        return subprocess.run(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
            timeout=60, check=False,
        ).stdout.strip()
    except (OSError, subprocess.TimeoutExpired) as error:
        return f"({error})"


def shortened(text: str) -> str:
    """The first error is at the start, and the verdict at the end."""
    lines = text.strip().splitlines()
    if len(lines) > LINES_KEPT:
        half = LINES_KEPT // 2
        lines[half:-half] = [f"[{len(lines) - LINES_KEPT} lines left out]"]
    return "\n".join(lines)


def field(text: str, name: str) -> str:
    found = re.search(rf'^{name}\s*[:=]\s*"?([^"\n]*)', text, re.MULTILINE)
    return found[1] if found else "unknown"


def machine() -> str:
    targets = output_of(CHECKOUT / "tools/find_gpus.py").split()
    gpus = ", ".join(targets) or "none, so the tests use simgpu"
    if "libsimgpu" in contents("/proc/self/maps"):
        gpus += " (simulated: this whole run was inside simgpu)"
    revision = "not a Git checkout"
    if (CHECKOUT / ".git").exists():
        revision = output_of("git", "-C", CHECKOUT, "describe", "--always", "--dirty")
    facts = {
        "Revision": revision,
        "GPUs": gpus,
        "CPU": f"{os.cpu_count()} x {field(contents('/proc/cpuinfo'), 'model name')}",
        "System": field(contents("/etc/os-release"), "PRETTY_NAME"),
        "Kernel": platform.release(),
        "amdgpu": contents("/sys/module/amdgpu/version"),
        "ROCm": contents(Path(os.environ.get("ROCM_PATH") or "/opt/rocm", ".info/version")),
    }
    return "\n".join(f"{name}: {value}" for name, value in facts.items())


def topology() -> str:
    nodes = Path("/sys/class/kfd/kfd/topology/nodes")
    return "\n".join(
        f"node {node.name}: " + ", ".join(contents(node / "properties").splitlines())
        for node in (sorted(nodes.iterdir()) if nodes.is_dir() else [])
    )


def settings() -> str:
    names = sorted(filter(RELEVANT_VARIABLE.match, os.environ))
    return "\n".join(f"{name}={os.environ[name]!r}" for name in names)


def read_tests(build: Path) -> list[Test]:
    logs = build.glob("meson-logs/testlog*.json")
    lines = (line for log in logs for line in contents(log).splitlines())
    # An interrupted run may leave half a line.
    return [json.loads(line) for line in lines if line.endswith("}")]


def summary(tests: list[Test]) -> str:
    if not tests:
        return "No test ran; see the configuration and the build below."
    counts = Counter("OK" if test["result"] in PASSED else test["result"] for test in tests)
    return ", ".join(f"{count} {result}" for result, count in sorted(counts.items()))


def said(test: Test) -> str:
    return shortened(test.get("stdout", "") + test.get("stderr", ""))


def skipped(tests: list[Test]) -> str:
    by_reason: dict[str, list[str]] = defaultdict(list)
    for test in tests:
        if test["result"] == "SKIP":
            by_reason[said(test)].append(test["name"])
    return "\n".join(f"{why}\n  " + "\n  ".join(names) for why, names in by_reason.items())


def sections(build: Path) -> Iterator[tuple[str, str]]:
    tests = read_tests(build)
    ran = [test for test in tests if test["result"] != "SKIP"]
    yield "Summary", summary(tests)
    yield "Machine", machine()
    for test in ran:
        if test["result"] not in PASSED:
            yield f"{test['result']}: {test['name']}", f"$ {' '.join(test['command'])}\n{said(test)}"
        elif "benchmark" in test["name"]:
            yield test["name"], said(test)
    yield "aquila-info", output_of(build / "tools/aquila-info")
    yield "Environment", settings()
    yield "Driver's topology", topology()
    yield "Configuration", shortened(contents(build / "configure.log"))
    yield "Build", shortened(contents(build / "build.log"))
    yield "Tests", "\n".join(f"{t['result']:12} {t['duration']:6.1f} s  {t['name']}" for t in ran)
    yield "Skipped", skipped(tests)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that tools/test built in")
    for title, text in sections(parser.parse_args().build.resolve()):
        print(f"== {title}\n{text or '(nothing)'}\n")


if __name__ == "__main__":
    main()
