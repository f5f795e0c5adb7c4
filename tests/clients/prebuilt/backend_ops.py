"""Runs llama.cpp's test-backend-ops for one operation, with kernels and then without.

usage: backend_ops.py PROGRAM OPERATION PARAMETER_REGEX AQUILA_RUN [OPTION]...

Every case must pass, and only those that fail without kernels are counted. The others have
inputs so small that a kernel copies them, which leaves the CPU's reference with zeros too.
"""

import os
import re
import subprocess
import sys

PROGRAM, OPERATION, PARAMETERS, *RUN = sys.argv[1:]
# The CPU's reference would spin on the cores that simgpu needs.
SETTINGS = {"OMP_WAIT_POLICY": "passive", "AQUILA_ANNOUNCE": "1"}


def run(options, selection):
    """The result of the run, and for each case in order, whether it passed."""
    result = subprocess.run(
        [*RUN, *options, PROGRAM, "-b", "ROCm0", *selection], env={**os.environ, **SETTINGS},
        capture_output=True, text=True, errors="replace", check=False,
    )
    result.stdout = re.sub(r"\x1b\[[\d;]*m", "", result.stdout)
    verdicts = re.findall(rf"  ({OPERATION}\(\S*\)): (?:.* )?(OK|FAIL)$", result.stdout, re.M)
    return result, {case: verdict == "OK" for case, verdict in verdicts}


def count_failures_without_kernels(cases):
    failures = 0
    while cases:
        result, passed = run(["--null"], ["-o", ",".join(cases)])
        failures += sum(not ok for ok in passed.values())
        cases = [case for case in cases if case not in passed]
        # The reference stops at an index that was never copied. That fails the case it was in.
        if cases and "GGML_ASSERT" not in result.stderr:
            sys.exit(f"without kernels it stopped at {cases[0]}:\n{result.stderr}")
        failures += bool(cases)
        cases = cases[1:]
    return failures


def main():
    result, passed = run([], ["-o", OPERATION, "-p", PARAMETERS])
    if result.returncode != 0 or not passed or not all(passed.values()):
        others = (line for line in result.stdout.splitlines() if not line.endswith(": OK"))
        sys.exit("\n".join([*others, result.stderr, f"exit status {result.returncode}"]))
    if ("aquila: version" in result.stderr) == ("--stock" in RUN):
        sys.exit(f"it ran on the wrong runtime:\n{result.stderr}")
    print(f"{len(passed)} cases pass")
    if "--stock" not in RUN and any(option.startswith("--sim") for option in RUN):
        failures = count_failures_without_kernels(list(passed))
        print(f"{failures} of them fail without kernels")
        if failures == 0:
            sys.exit("so they show nothing")


if __name__ == "__main__":
    main()
