#!/usr/bin/env python3
"""Runs one benchmark binary on stock HIP and on Aquila in turn, with the floor, and prints a table.

usage: compare.py AQUILA_RUN TARGET COSTS FLOOR KERNELS
"""

import sys

from runs import medians

ROUNDS = 5
LAUNCH_GOAL = 10  # times cheaper than stock


def main(aquila_run, target, costs, floor, kernels):
    sim = [aquila_run, f"--sim={target}", "--null"]
    commands = [[*sim, "--stock", costs], [*sim, costs], [*sim, floor, kernels]]
    stock, aquila, bare = medians(commands, ROUNDS)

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
