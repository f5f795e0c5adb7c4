"""What the tests of the tools share. Meson names the programs in the environment."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
RUN = os.environ["AQUILA_RUN"]
INFO = os.environ.get("AQUILA_INFO")
PROBE = os.environ.get("PROBE")
HIP_MAJOR = int(os.environ["HIP_MAJOR"])
SIM = [RUN, "--sim=gfx90a"]


def require_simgpu():
    if os.environ.get("TEST_ON_GPU"):
        raise unittest.SkipTest("needs simgpu, and this run is on the GPU")


def run(*command, **settings):
    """Keyword arguments are environment variables. Meson's library path would hide mistakes."""
    if any(str(word).startswith("--sim") for word in command):
        require_simgpu()
    environment = {**os.environ, "LD_LIBRARY_PATH": "", **settings}
    return subprocess.run(
        [str(word) for word in command], env=environment, capture_output=True, text=True,
        errors="replace", timeout=60, check=False,
    )


def runtime_lines(result):
    return [line for line in result.stderr.splitlines() if line.startswith("aquila: ")]


class TestCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
