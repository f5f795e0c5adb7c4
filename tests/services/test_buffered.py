"""usage: test_buffered.py COMMAND..., where the command runs buffered.hip's program."""

import os
import subprocess
import sys
import unittest

COMMAND = sys.argv[1:]


class Buffered(unittest.TestCase):
    def test_each_launch_prints_its_own_lines_with_no_pcie_atomics_and_a_capture_is_refused(self):
        result = subprocess.run(
            COMMAND, env={**os.environ, "SIMGPU_ATOMICS": "0"}, capture_output=True, text=True,
            timeout=60, check=False,
        )
        lines = result.stdout.splitlines()
        items = [f"item: {i}, a literal, {i / 2:.1f}, <%d>" for i in range(3)]
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual([sorted(lines[:2]), sorted(lines[3:6])], [items[:2], items])
        self.assertEqual([lines[2], *lines[6:]], ["<7> hipSuccess 0"] * 2 + ["hipErrorNotSupported"])
        self.assertIn("-mprintf-kind=hostcall", result.stderr)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
