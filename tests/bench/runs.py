"""Runs benchmark programs in turn. Each prints rows of a name and numbers, parted by tabs."""

import statistics
import subprocess
import sys


def run(command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    rows = (line.split("\t") for line in result.stdout.splitlines())
    return {name: [float(value) for value in values] for name, *values in rows}


def medians(commands, rounds):
    """For each command, the median of every number. The commands alternate, so drift hits all."""
    results = [[run(command) for command in commands] for _ in range(rounds)]
    return [
        {name: list(map(statistics.median, zip(*(rows[name] for rows in runs)))) for name in runs[0]}
        for runs in zip(*results)
    ]
