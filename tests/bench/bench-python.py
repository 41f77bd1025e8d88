"""What the probe python costs. GPROF_TEST_PYTHON names another interpreter."""

import os
import statistics
import sys

import recording
from figures import show

PYTHON = os.environ.get("GPROF_TEST_PYTHON", sys.executable)
ROUNDS = 1 if "--quick" in sys.argv else 7
# Twenty script frames, of which the innermost is called without pause.
SCRIPT = "\n".join([
    "import time",
    "def f0(): return 1",
    "def f1():\n  for _ in range(10000000): f0()",
    *(f"def f{depth}(): f{depth - 1}()" for depth in range(2, 19)),
    "start = time.thread_time()",
    "f18()",
    "print(time.thread_time() - start)",
])


def measure(bench, probes):
    """Microseconds for a sample, and the script's milliseconds."""
    profile = bench.record(PYTHON, "-c", SCRIPT, options=["--probes", probes])
    process = profile.json["gprof"]["processes"][0]
    bench.assertEqual(max(map(len, profile.script_stacks()), default=0) >= 20, probes == "python")
    return process["tickTotalNs"] / process["ticks"] / 1e3, float(profile.result.stdout) * 1e3


bench = recording.TestCase()
try:
    bench.setUp()
    rounds = [(*measure(bench, "-python"), *measure(bench, "python")) for _ in range(ROUNDS)]
finally:
    bench.doCleanups()
print("The probe python: medians")
show("a sample without it", statistics.median(row[0] for row in rounds), "µs")
show("a sample of 20 script frames", statistics.median(row[2] for row in rounds), "µs", 20)
show("a script's run time, to that without it", statistics.median(row[3] / row[1] for row in rounds), "", 1.05)
