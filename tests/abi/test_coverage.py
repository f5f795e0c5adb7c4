"""An entry point counts as tested only if a trace of the API tests shows a call of it that succeeded.

Only a hipError_t tells success, so any call counts of an entry point that returns something else.

usage: test_coverage.py ABI [: [NAME=VALUE]... PROGRAM [ARGUMENT]...]...
"""

import itertools
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from facts import ROOT

sys.path.insert(0, str(ROOT / "lib/abi"))
from table import Table

ABI = sys.argv[1]
COMMANDS = [list(words) for is_colon, words in itertools.groupby(sys.argv[2:], ":".__eq__) if not is_colon]
# Each event has a line to itself.
SUCCESSFUL_CALL = re.compile(r'(?m)^\{"name":"(\w+)","cat":"call"(?!.*"result":"hip)')


class Coverage(unittest.TestCase):
    def successful_calls(self, command):
        with tempfile.TemporaryDirectory() as folder:
            result = subprocess.run(["timeout", "60", "env", *command],
                                    env=os.environ | {"AQUILA_TRACE": f"{folder}/%p.json"},
                                    stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace",
                                    check=False)
            with self.subTest("tracing changes no result", command=" ".join(command)):
                self.assertEqual(result.returncode, 0, result.stdout)
            # A process that ends with _exit prints no summary, and its last calls may be missing.
            traces = re.findall(r"the trace is in (.*); the costliest", result.stdout)
            return {name for trace in traces for name in SUCCESSFUL_CALL.findall(Path(trace).read_text())}

    def test_every_supported_entry_point_is_called(self):
        called = set().union(*map(self.successful_calls, COMMANDS))
        # A C++ name has the slot of its C name, and so appears under that. No trace shows a hook.
        wanted = {entry.name for entry in Table().entries.values()
                  if entry.is_supported and ABI in entry.row.abis and not entry.is_cxx_alias
                  and entry.row.kind != "hook"}
        self.assertGreater(len(wanted), 350)
        self.assertEqual(" ".join(sorted(wanted - called)), "")


if __name__ == "__main__":
    unittest.TestCase.maxDiff = None
    unittest.main(argv=["test"])
