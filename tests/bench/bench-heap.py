"""What the probe heap costs, beside heaptrack. Each tool's time includes its helpers' and the writing of its file."""

import resource
import statistics
import sys

import recording
import tap
from figures import show

QUICK = "--quick" in sys.argv
ROUNDS = 1 if QUICK else 7
WORK = (tap.BUILD_DIR / "tests/heap/build-widgets", 3 if QUICK else 100)
RECORD = (tap.GPROFCTL, "record", "--quiet", "-o", "profile.json")
WAYS = {
    "alone": (),
    "recorded": (*RECORD, "--"),
    "recorded with --heap": (*RECORD, "--heap", "--"),
    "under heaptrack": ("heaptrack", "-o", "heaptrack"),
}


def read_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1e3


def measure(bench, wrapper, env):
    before = read_cpu()
    bench.command(*wrapper, *WORK, env=env)
    return read_cpu() - before


bench = recording.TestCase()
try:
    bench.setUp()
    # As from GLib 2.76 on, and so that all do the same work.
    env = {**bench.display(), "G_SLICE": "always-malloc"}
    if not QUICK:
        measure(bench, (), env)
    rounds = [[measure(bench, wrapper, env) for wrapper in WAYS.values()] for _ in range(ROUNDS)]
    bench.assertEqual(recording.gecko.load(bench.dir / "profile.json").metadata("probe/heap"), "on")
    bench.assertGreater(next(bench.dir.glob("heaptrack.*")).stat().st_size, 10000)
finally:
    bench.doCleanups()

print("The probe heap, while GTK builds widgets: medians of CPU time" + ", from a quick run" * QUICK)
for name, times in zip(WAYS, zip(*rounds)):
    show(f"{name} ({min(times):.0f} to {max(times):.0f})", statistics.median(times), "ms")
show("with --heap, to without", statistics.median(heap / plain for _, plain, heap, _ in rounds), "", 1.05)
show("what --heap adds, to what heaptrack adds",
     statistics.median((heap - plain) / (peer - alone) for alone, plain, heap, peer in rounds), "", 0.05)
