#!/usr/bin/env python3
"""Prints the target of each MI-series GPU that this user may open. Fails if there is none.

It asks the kernel driver, since it is needed before anything has been built.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path

NODES = Path("/sys/class/kfd/kfd/topology/nodes")
TARGETS = {"90010": "gfx90a", "90402": "gfx942", "90500": "gfx950"}


def may_open(device: str) -> bool:
    """A batch system withholds a GPU in a way that only opening it shows."""
    try:
        os.close(os.open(device, os.O_RDWR))
    except OSError:
        return False
    return True


def usable_target(node: Path) -> str | None:
    try:
        words = (node / "properties").read_text().split()
    except OSError:
        return None
    properties = dict(zip(words[::2], words[1::2]))
    target = TARGETS.get(properties.get("gfx_target_version", ""))
    return target if target and may_open(f"/dev/dri/renderD{properties['drm_render_minor']}") else None


def main() -> int:
    if sys.argv[1:]:
        print(__doc__, file=sys.stderr)
        return 2
    nodes = sorted(NODES.iterdir(), key=lambda node: int(node.name)) if may_open("/dev/kfd") else []
    targets = [target for target in map(usable_target, nodes) if target]
    for target in targets:
        print(target)
    return 0 if targets else 1


if __name__ == "__main__":
    sys.exit(main())
