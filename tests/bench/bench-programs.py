"""Whole programs under us, perf and gperftools."""

import os
import signal
import statistics
import subprocess
import sys
import time

import recording
import tap

QUICK = "--quick" in sys.argv
RING_SPACE = tap.BUILD_DIR / "tests/bench/ring-space"
FISHBOWL = ("gtk4-demo", "--run=fishbowl")


def interleave(rounds, *measures):
    results = [[measure() for measure in measures] for _ in range(1 if QUICK else rounds)]
    return list(zip(*results))


def show(name, values, unit, yardstick=None, aim=None):
    figure = statistics.median(values)
    line = f"  {name:44} {figure:9.1f} {unit:3} ({min(values):.1f} to {max(values):.1f})"
    if yardstick:
        figure /= statistics.median(yardstick)
        line += f"  ratio {figure:.3g}"
    if aim:
        line += f"  aim {aim:.3g} or less: {'met' if figure <= aim else 'MISSED'}"
    print(line, flush=True)


class Bench(recording.TestCase):
    def milliseconds(self, *argv, **options):
        start = time.monotonic()
        self.command(*argv, **options)
        return (time.monotonic() - start) * 1e3

    def record_true(self):
        gperftools, ours = interleave(
            31,
            lambda: self.milliseconds("env", "LD_PRELOAD=libprofiler.so.0", "CPUPROFILE=true.prof", "true"),
            lambda: self.milliseconds("env", tap.GPROFCTL, "record", "--", "true"),
        )
        self.assertTrue((self.dir / "true.prof").exists())
        show("true under gperftools", gperftools, "ms")
        show("gprofctl record -- true", ours, "ms", gperftools, 2)

    def our_fishbowl(self, display, seconds):
        """Bytes of ring for each sample, and milliseconds from the stop to a file with names."""
        size = float(self.command(RING_SPACE, seconds, *FISHBOWL, env=display).stdout)
        process = self.spawn(tap.GPROFCTL, "record", "-q", "-o", "fish.json", "--", *FISHBOWL, env=display, stderr=subprocess.DEVNULL)
        time.sleep(seconds)
        start = time.monotonic()
        process.send_signal(signal.SIGTERM)
        process.wait()
        elapsed = (time.monotonic() - start) * 1e3

        self.assertGreater(recording.main_thread(recording.gecko.load(self.dir / "fish.json")).cpu_ms, 0)
        return size, elapsed

    def perf_s_fishbowl(self, display, seconds):
        env = {**display, "DEBUGINFOD_URLS": "", "HOME": self.dir}
        self.command("perf", "record", "-e", "task-clock:u", "-F", 1000, "--call-graph", "dwarf", "--no-buildid-cache", "-o", "fish.data",
                     "--", "timeout", seconds, *FISHBOWL, env=env, status=None)
        with open(self.dir / "fish.txt", "w") as text:
            elapsed = self.milliseconds("perf", "script", "-i", "fish.data", stdout=text, env=env)
        return os.path.getsize(self.dir / "fish.data") / (self.dir / "fish.txt").read_text().count("task-clock:u:"), elapsed

    def fishbowl(self, display):
        peers = [self.our_fishbowl, *([self.perf_s_fishbowl] if "perf" in recording.TICKS else [])]
        ours, *others = interleave(5, *(lambda peer=peer: peer(display, 2 if QUICK else 5) for peer in peers))
        sizes, times = zip(*ours)
        perf_sizes, perf_times = zip(*others[0]) if others else (None, None)
        if others:
            show("perf's file, for a sample of gtk4-demo", perf_sizes, "B")
            show("perf script", perf_times, "ms")
        show("our ring, for a sample of gtk4-demo", sizes, "B", aim=64)
        show("from the stop to a file with names", times, "ms", perf_times, others and 0.1)


print("Whole programs: median (least to most)" + ", from a quick run" * QUICK, flush=True)
bench = Bench()
try:
    bench.setUp()
    bench.record_true()
    bench.fishbowl(bench.display())
finally:
    bench.doCleanups()
