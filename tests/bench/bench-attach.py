"""For how long gprofctl record -p stops a running thread, beside eu-stack, by that thread's own clock."""

import signal
import statistics
import subprocess
import sys

import recording
import tap
from figures import show

QUICK = "--quick" in sys.argv


def measure(bench, command, repeats):
    """Microseconds for each stop that COMMAND, which takes a pid, causes."""
    scene = bench.spawn(tap.BUILD_DIR / "tests/attach/scenes", "pauses", stdout=subprocess.PIPE)
    scene.stdout.readline()
    for _ in range(repeats):
        bench.command(*command, scene.pid)
    scene.send_signal(signal.SIGUSR1)
    return sorted(float(line) * 1e3 for line in scene.stdout)


bench = recording.TestCase()
try:
    bench.setUp()
    ours = measure(bench, (tap.GPROFCTL, "record", "-q", "--duration", "200ms" if QUICK else "5s", "-p"), 1)
    theirs = measure(bench, ("eu-stack", "-p"), 2 if QUICK else 20)
finally:
    bench.doCleanups()

print("A running thread's stop for one sample from outside" + ", from a quick run" * QUICK)
show(f"gprofctl record -p, median of {len(ours)}", statistics.median(ours), "us", 200)
show("  the 95th percentile", ours[len(ours) * 95 // 100], "us")
show(f"eu-stack, median of {len(theirs)}", statistics.median(theirs), "us")
show("ours, to that", statistics.median(ours) / statistics.median(theirs), "")
