"""What the probe gjs costs."""

import statistics
import sys

import recording
from figures import show

ROUNDS = 1 if "--quick" in sys.argv else 7
# Twenty script frames, whose innermost either computes or makes a short introspected call.
SCRIPT = "\n".join([
    "import GLib from 'gi://GLib';",
    "const cpu = () => parseInt(new TextDecoder().decode(GLib.file_get_contents('/proc/thread-self/schedstat')[1]));",
    "function compute() { let sum = 1; for (let i = 0; i < 1e5; i++) sum = (sum * 31 + i) % 1000003; return sum; }",
    "function call() { for (let i = 0; i < 1e3; i++) GLib.ascii_digit_value(49); }",
    "function f0(leaf) { return leaf(); }",
    *(f"function f{depth}(leaf) {{ return f{depth - 1}(leaf); }}" for depth in range(1, 18)),
    "const start = cpu();",
    "for (let i = 0; i < 1000; i++) f17(LEAF);",
    "print(cpu() - start);",
])


def measure(bench, leaf, probes):
    """Microseconds for a sample, and the script's nanoseconds."""
    (bench.dir / "script.js").write_text(SCRIPT.replace("LEAF", leaf))
    profile = bench.record("gjs", "-m", "script.js", options=["--probes", probes])
    process = profile.json["gprof"]["processes"][0]
    bench.assertEqual(max(map(len, profile.script_stacks()), default=0) >= 20, probes == "gjs")
    return process["tickTotalNs"] / process["ticks"] / 1e3, float(profile.result.stdout)


bench = recording.TestCase()
try:
    bench.setUp()
    computing, calling = ([(*measure(bench, leaf, "-gjs"), *measure(bench, leaf, "gjs")) for _ in range(ROUNDS)]
                          for leaf in ("compute", "call"))
finally:
    bench.doCleanups()
print("The probe gjs: medians")
show("a sample without it", statistics.median(row[0] for row in computing), "µs")
show("a sample of 20 script frames", statistics.median(row[2] for row in computing), "µs", 20)
show("a script's run time, to that without it", statistics.median(row[3] / row[1] for row in computing), "", 1.05)
show("an introspected call without it", statistics.median(row[1] for row in calling) / 1e6, "ns")
show("an introspected call, to that without it", statistics.median(row[3] / row[1] for row in calling), "", 1.1)
