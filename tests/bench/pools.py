#!/usr/bin/env python3
"""Runs the pools' benchmarks on stock HIP and on Aquila in turn, and prints two tables.

usage: pools.py AQUILA_RUN TARGET POOLS TRAINING
"""

import os
import sys

from runs import medians, run

ROUNDS = 25
SEEDS = 5
TRACES = 6
# Times cheaper than stock.
GOALS = {"Pair of 64 KiB": 50, "Churn among 1000 blocks": 40}
PACKET_LIMIT = 0.01
SCALE_LIMIT = 4
RESERVE_LIMIT = 1.25


def costs(sim, pools):
    commands = [[*sim, "--stock", pools], [*sim, pools], [*sim, pools, "10000"], [*sim, pools, "100000"]]
    stock, aquila, some, many = medians(commands, ROUNDS)
    print("| Case | Stock, ns | Aquila, ns | Times cheaper | Stock's packets | Aquila's packets |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (ours, packets) in {**aquila, **some, **many}.items():
        if name in stock:
            theirs, their_packets = stock[name]
            print(f"| {name} | {theirs:,.0f} | {ours:,.0f} | {theirs / ours:.0f} | "
                  f"{their_packets:.3f} | {packets:.3f} |")
        else:
            print(f"| {name} | | {ours:,.0f} | | | {packets:.3f} |")
        if packets >= PACKET_LIMIT:
            yield f"{name} should send under {PACKET_LIMIT} packets."
    for name, goal in GOALS.items():
        if stock[name][0] < goal * aquila[name][0]:
            yield f"{name} should be at least {goal} times cheaper than stock's."
    if many["Churn among 100000 blocks"][0] > SCALE_LIMIT * some["Churn among 10000 blocks"][0]:
        yield f"Ten times the blocks should cost at most {SCALE_LIMIT} times as much."


def worst_of_seeds(command, crashes_allowed=0):
    """For each trace: the highest peak live, the worst ratio, and the mean calls to the driver."""
    runs = [{} for _ in range(SEEDS)]
    for seed, rows in enumerate(runs, 1):
        for trace in range(TRACES):
            rows.update(run([*command, str(seed), str(trace)], crashes_allowed))
    return {
        name: (max(rows[name][0] for rows in runs),
               max(rows[name][1] / rows[name][0] for rows in runs),
               sum(rows[name][2] for rows in runs) / SEEDS)
        for name in runs[0]
    }


def footprints(sim, training):
    # Now and then, stock HIP 7.2 crashes on these traces.
    stock = worst_of_seeds([*sim, "--stock", training], crashes_allowed=3)
    aquila = worst_of_seeds([*sim, training])
    print("\n| Trace | Peak live, GiB | Stock's reserve | Aquila's | Stock's driver calls | Aquila's |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, (live, ratio, calls) in aquila.items():
        _, their_ratio, their_calls = stock[name]
        print(f"| {name} | {live / 1024:.1f} | {their_ratio:.2f} | {ratio:.2f} | {their_calls:.1f} | {calls:.1f} |")
        if ratio > RESERVE_LIMIT:
            yield f"{name} should reserve at most {RESERVE_LIMIT} times what is live."


def main(aquila_run, target, pools, training):
    os.environ.setdefault("SIMGPU_VRAM", "64G")
    sim = [aquila_run, f"--sim={target}", "--null"]
    print(f"Pools on a simulated {target} that skips kernels; medians of {ROUNDS} rounds.\n")
    misses = [*costs(sim, pools), *footprints(sim, training)]
    if misses:
        sys.exit("\n".join(misses))


if __name__ == "__main__":
    main(*sys.argv[1:])
