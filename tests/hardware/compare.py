"""Runs a benchmark on this machine's GPU, on stock HIP and on Aquila in turn, and prints a table.

usage: compare.py AQUILA_RUN PROGRAM ROUNDS
"""

import sys

from runs import MEANINGLESS, is_inside_simgpu, medians


def main(aquila_run, program, rounds):
    stock, aquila = medians([[aquila_run, "--stock", program], [aquila_run, program]], int(rounds))
    if not aquila:
        sys.exit(f"{program} measured nothing")
    if is_inside_simgpu():
        print(MEANINGLESS)
    print(f"The calling thread's time, with kernels running; rounds: {rounds}.\n")
    print("| Operation | Stock, ns | Aquila, ns | Times cheaper |")
    print("|---|--:|--:|--:|")
    for name, (ours, *_) in aquila.items():
        theirs = stock[name][0]
        print(f"| {name} | {theirs:,.0f} | {ours:,.0f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
