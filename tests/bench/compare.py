#!/usr/bin/env python3
"""Runs one benchmark binary on stock HIP and on Aquila in turn, with the floor, and prints a table.

usage: compare.py AQUILA_RUN TARGET COSTS FLOOR KERNELS
"""

import statistics
import subprocess
import sys

ROUNDS = 5
LAUNCH_GOAL = 10  # times cheaper than stock


def run(*command):
    result = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    if result.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{result.stderr}")
    rows = (line.split("\t") for line in result.stdout.splitlines())
    return {name: [float(value) for value in values] for name, *values in rows}


def medians(runs):
    return {
        name: [statistics.median(column) for column in zip(*(rows[name] for rows in runs))]
        for name in runs[0]
    }


def main(aquila_run, target, costs, floor, kernels):
    sim = [aquila_run, f"--sim={target}", "--null"]
    commands = [[*sim, "--stock", costs], [*sim, costs], [*sim, floor, kernels]]
    rounds = [[run(*command) for command in commands] for _ in range(ROUNDS)]
    stock, aquila, bare = (medians(runs) for runs in zip(*rounds))

    print(f"Host cost on a simulated {target} that skips kernels; medians of {ROUNDS} rounds.")
    print("Counts are packets / signals / system fences for one operation.\n")
    print("| Operation | Stock, ns | Aquila, ns | Times cheaper | Stock's counts | Aquila's counts |")
    print("|---|--:|--:|--:|---|---|")
    for name, (ours, *our_counts) in aquila.items():
        theirs, *their_counts = stock[name]
        counts = " | ".join(" / ".join(f"{n:.2f}" for n in c) for c in (their_counts, our_counts))
        print(f"| {name} | {theirs:,.0f} | {ours:,.0f} | {theirs / ours:.1f} | {counts} |")

    launch, least = aquila["Launch"][0], bare["Launch"][0]
    print(f"\nThe floor is {least:.0f} ns; Aquila's launch costs {launch / least:.1f} times that.")
    if stock["Launch"][0] < LAUNCH_GOAL * launch:
        sys.exit(f"A launch should be at least {LAUNCH_GOAL} times cheaper than stock's.")


if __name__ == "__main__":
    main(*sys.argv[1:])
