"""Runs the programs that get into trouble: provoke.hip's and troubles.c's.

usage of the tests: AQUILA_RUN TARGET PROGRAM [MODULE]
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RUN, TARGET, PROGRAM, *MODULE = sys.argv[1:]
MANUAL = (Path(__file__).resolve().parents[2] / "docs/troubleshooting.md").read_text()


def command(arguments, options=()):
    return [RUN, f"--sim={TARGET}", *options, "--", PROGRAM, *arguments, *MODULE]


def environment(settings):
    return {**os.environ, "SIMGPU_REPORT_FILE": "/dev/null", "SIMGPU_VRAM": "1G", **settings}


def messages_in(text):
    return re.findall(r"^aquila: (.*)", text, re.MULTILINE)


def without_numbers(text):
    return re.sub(r"0x[0-9a-f]+|\d[\d.,]*\d|\d", "N", " ".join(text.split()))


def find(events, **members):
    """The events of a trace that have those members."""
    return [e for e in events if all(e.get(k) == v for k, v in members.items())]


def provoke(*arguments, options=(), **settings):
    """The result has the two streams of provoke.hip, its other lines, and the runtime's messages."""
    result = subprocess.run(
        command(arguments, options), env=environment(settings),
        capture_output=True, text=True, errors="replace", timeout=60, check=False,
    )
    first, *result.lines = result.stdout.splitlines() or [""]
    result.streams = first.split()
    result.messages = messages_in(result.stderr)
    return result


class TestCase(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, scene, settings, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            command([scene]), text=True, errors="replace", env=environment(settings), **{**pipes, **options},
        )
        self.enterContext(process)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process):
        """The program's own lines, and the runtime's messages."""
        output, errors = process.communicate(timeout=60)
        self.assertEqual(process.returncode, 0, errors)
        return output.splitlines(), messages_in(errors or "")

    def play(self, scene, **settings):
        return self.finish(self.start(scene, settings))

    def assert_in_manual(self, message):
        self.assertIn(without_numbers(message), without_numbers(MANUAL))
