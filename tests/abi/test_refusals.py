"""Every call that can be given something bad is in the sweep of tests/api/refusals/."""

import re
import unittest

from facts import ROOT

FAMILIES = ("context", "device", "error", "event", "function", "launch", "link", "module", "stream")
FAMILIES_OF_7 = ("device", "execution_context", "stream")
# These accept anything.
EXEMPT = ("hipDeviceGetStreamPriorityRange", "hipConfigureCall")


class Refusals(unittest.TestCase):
    def test_the_sweep_leaves_no_call_out(self):
        headers = ["hip7.h", *(f"hip/{family}.h" for family in FAMILIES),
                   *(f"hip7/{family}.h" for family in FAMILIES_OF_7)]
        text = "".join((ROOT / "include/aquila" / header).read_text() for header in headers)
        calls = re.findall(r"^hipError_t (\w+)\((?!void\))", text, re.MULTILINE)
        sweep = "".join(path.read_text() for path in (ROOT / "tests/api/refusals").glob("*.c"))
        swept = re.findall(r"(?:REFUSED|REFUSED_WITH|EXPECT)\(\s*\w+,\s*(\w+)", sweep)
        self.assertGreater(len(calls), 100)
        self.assertEqual([c for c in calls if c not in swept and c not in EXEMPT], [])


if __name__ == "__main__":
    unittest.main()
