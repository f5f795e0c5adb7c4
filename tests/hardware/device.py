"""Times what a program waits for, on stock HIP and on Aquila in turn, and prints a table.

usage: device.py PROGRAM ROUNDS AQUILA_RUN [--sim=TARGET]
"""

import sys

from runs import MEANINGLESS, is_inside_simgpu, medians

SETTING = "HIP_FORCE_DEV_KERNARG"
PLACEMENTS = {
    "Kernargs where the runtime likes: ": ["-u", SETTING],
    "Kernargs in host memory: ": [f"{SETTING}=0"],
    "Kernargs in device memory: ": [f"{SETTING}=1"],
}


def figure(value):
    if value is None:
        return "unsupported"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.2f}"


def gain(name, theirs, ours):
    if theirs is None or ours is None or name.endswith("%"):
        return ""
    return f"{theirs / ours if name.endswith('µs') else ours / theirs:.2f}"


def main(program, rounds, *launcher):
    is_simulated = len(launcher) > 1 or is_inside_simgpu()
    parts = [(prefix, setting, ["launches"]) for prefix, setting in PLACEMENTS.items()] + [("", [], [])]
    print(MEANINGLESS if is_simulated else f"Times until the GPU is done; rounds: {rounds}.")
    print("\n| Measure | Stock | Aquila | Times better |\n|---|--:|--:|--:|")
    for prefix, setting, arguments in parts:
        commands = [["env", *setting, *launcher, *runtime, program, *arguments] for runtime in (["--stock"], [])]
        stock, aquila = medians(commands, int(rounds))
        if not aquila:
            sys.exit(f"{program} measured nothing")
        for name in {**aquila, **stock}:
            theirs, ours = (rows.get(name, [None])[0] for rows in (stock, aquila))
            verdict = "meaningless" if is_simulated else gain(name, theirs, ours)
            print(f"| {prefix}{name} | {figure(theirs)} | {figure(ours)} | {verdict} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
