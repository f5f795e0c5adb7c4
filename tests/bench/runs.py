"""Runs benchmark programs in turn. Each prints rows of a name and numbers, parted by tabs."""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

MEANINGLESS = "The GPU is simulated, so these figures are meaningless: they show only that the benchmark runs."


def is_inside_simgpu():
    return b"libsimgpu" in Path("/proc/self/maps").read_bytes()


def run(command, crashes_allowed=0):
    result = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=300, check=False)
    if result.returncode < 0 and crashes_allowed > 0:
        print(f"Repeating {' '.join(command)}, which died of signal {-result.returncode}.", file=sys.stderr)
        return run(command, crashes_allowed - 1)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed with status {result.returncode}:\n{result.stderr}")
    rows = (line.split("\t") for line in result.stdout.splitlines())
    return {name: [float(value) for value in values] for name, *values in rows}


def medians(commands, rounds):
    """For each command, the median of every number. The commands alternate, so drift hits all."""
    results = [[run(command) for command in commands] for _ in range(rounds)]
    return [
        {name: list(map(statistics.median, zip(*(rows[name] for rows in runs)))) for name in runs[0]}
        for runs in zip(*results)
    ]


def start_up(command):
    """Milliseconds from start to exit, and the peak resident megabytes of any of its processes."""
    start = time.perf_counter()
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    _, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ, file_actions=quiet), 0)
    if status != 0:
        sys.exit(f"{' '.join(command)} failed")
    return (time.perf_counter() - start) * 1e3, usage.ru_maxrss * 1024 / 1e6


def start_ups(commands, rounds):
    results = [[start_up(command) for command in commands] for _ in range(rounds)]
    return [list(map(statistics.median, zip(*runs))) for runs in zip(*results)]
