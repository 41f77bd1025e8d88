"""gprofctl report on a full default ring, beside Python's json.load on the same file."""

import resource
import statistics
import sys

import tap
from figures import show

QUICK = "--quick" in sys.argv
LOAD = "import json, sys, time; start = time.process_time(); kept = json.load(open(sys.argv[1]));" \
       "print(time.process_time() - start)"


class Bench(tap.TestCase):
    def write_samples(self):
        with open(self.dir / "ring.json", "w") as file:
            self.command(tap.BUILD_DIR / "tests/support/write-fixture", "application" if QUICK else "ring", "gecko",
                         stdout=file)

    def record_markers(self, kind):
        self.gprofctl("record", "-q", "-o", "ring.json", "--", tap.BUILD_DIR / "tests/bench/fill-ring", kind,
                      env={"GPROF_BUFFER_SIZE": "128K" if QUICK else None})

    def time_report(self):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        self.gprofctl("report", "ring.json")
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime

    def compare(self, title):
        print(f" A ring of {title}: {(self.dir / 'ring.json').stat().st_size / 1e6:.1f} MB of JSON")
        rounds = [(float(self.command(sys.executable, "-c", LOAD, "ring.json").stdout), self.time_report())
                  for _ in range(1 if QUICK else 5)]
        ratios = [ours / python for python, ours in rounds]
        show("json.load, without Python's start and end", statistics.median(row[0] for row in rounds), "s")
        show("gprofctl report", statistics.median(row[1] for row in rounds), "s")
        show(f"their ratio ({min(ratios):.2f} to {max(ratios):.2f})", statistics.median(ratios), "", 1)


print("Reading back: medians of CPU time" + ", from a quick run" * QUICK, flush=True)
bench = Bench()
try:
    bench.setUp()
    bench.write_samples()
    bench.compare("samples")
    for markers in "scopes", "payloads":
        bench.record_markers(markers)
        bench.compare(markers)
finally:
    bench.doCleanups()
