"""Succeeds if a command runs to its end and reports wrong results. A crash does not count."""

import subprocess
import sys

result = subprocess.run(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                        errors="replace", check=False)
print(result.stdout)
sys.exit(not (0 < result.returncode < 100 and "FAIL" in result.stdout))
