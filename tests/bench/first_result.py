#!/usr/bin/env python3
"""Times a program that checks one rocBLAS axpy, from start to exit, on stock HIP and on Aquila.

usage: first_result.py AQUILA_RUN ROCBLAS_TEST
"""

import sys

from runs import start_ups

ROUNDS = 9


def main(aquila_run, program):
    sim = ["SIMGPU_CHECKS=0", aquila_run, "--sim=gfx90a"]
    commands = [
        ["/usr/bin/env", "EXPECT_STOCK=1", *sim, "--stock", program, "axpy"],
        ["/usr/bin/env", *sim, program, "axpy"],
    ]
    print("| From start to rocBLAS's first result and exit | Stock | Aquila |\n|---|--:|--:|")
    for what, (stock, aquila) in zip(("Time, ms", "Peak memory, MB"), zip(*start_ups(commands, ROUNDS))):
        print(f"| {what} | {stock:.0f} | {aquila:.0f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
