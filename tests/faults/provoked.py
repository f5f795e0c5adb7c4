"""Runs the program that provokes faults. usage of the tests: AQUILA_RUN TARGET PROVOKE"""

import os
import subprocess
import sys

RUN, TARGET, PROVOKE = sys.argv[1:4]


def command(arguments, options):
    return [RUN, f"--sim={TARGET}", *options, "--", PROVOKE, *arguments]


def environment(settings):
    return {**os.environ, "SIMGPU_REPORT_FILE": "/dev/null", "SIMGPU_VRAM": "1G", **settings}


def peak_bytes(*arguments, options=()):
    """The most memory that one successful run held."""
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_WRONLY, 0) for stream in (1, 2)]
    child = os.posix_spawn(RUN, command(arguments, options), environment({}), file_actions=quiet)
    _, status, usage = os.wait4(child, 0)
    assert status == 0, status
    return usage.ru_maxrss << 10


def provoke(*arguments, options=(), **settings):
    """The result has the program's two streams, its other lines, and the runtime's messages."""
    result = subprocess.run(
        command(arguments, options), env=environment(settings),
        capture_output=True, text=True, errors="replace", timeout=60, check=False,
    )
    first, *result.lines = result.stdout.splitlines() or [""]
    result.streams = first.split()
    prefix = "aquila: "
    result.messages = [m.removeprefix(prefix) for m in result.stderr.splitlines() if m.startswith(prefix)]
    return result
