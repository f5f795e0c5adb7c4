"""Runs the program that provokes faults. usage of the tests: AQUILA_RUN TARGET PROVOKE"""

import os
import subprocess
import sys

RUN, TARGET, PROVOKE = sys.argv[1:4]


def provoke(*arguments, options=(), **settings):
    """The result has the program's two streams, its other lines, and the runtime's messages."""
    environment = {**os.environ, "SIMGPU_REPORT_FILE": "/dev/null", "SIMGPU_VRAM": "1G", **settings}
    result = subprocess.run(
        [RUN, f"--sim={TARGET}", *options, "--", PROVOKE, *arguments], env=environment,
        capture_output=True, text=True, errors="replace", timeout=60, check=False,
    )
    first, *result.lines = result.stdout.splitlines() or [""]
    result.streams = first.split()
    prefix = "aquila: "
    result.messages = [m.removeprefix(prefix) for m in result.stderr.splitlines() if m.startswith(prefix)]
    return result
