"""Plays the scenes of this folder's programs in each way that the profiler can come into them."""

import collections
import functools
import json
import subprocess
from pathlib import Path

import gecko
import recording
import tap

PROGRAMS = tap.BUILD_DIR / "tests/loop"
EXAMPLE = tap.BUILD_DIR / "docs/examples/stutter"

Way = collections.namedtuple("Way", "kind tick")
Clocks = collections.namedtuple("Clocks", "wall cpu runnable")

WAYS = [Way(kind, tick) for kind in ("linked", "unaware") for tick in recording.TICKS]
# Each kind and each tick source once.
SOME_WAYS = [WAYS[0], WAYS[-1]]

PLANTED = [
    ("thumbnailer", "make_thumbnails", "computation", 200),
    ("settings loader", "load_settings", "read", 250),
    ("service call", "ask_service", "dbus", 300),
    ("cache lookup", "look_up_in_cache", "mutex", 350),
]


def in_ways(ways):
    def decorate(test):
        @functools.wraps(test)
        def run(self):
            for way in ways:
                with self.subTest(**way._asdict()):
                    test(self, way)

        return run

    return decorate


class TestCase(recording.TestCase):
    def start(self, way, program, scene, env=None, **options):
        """Returns the process, with pipes. An unaware program runs under `gprofctl record`."""
        self.path = self.dir / "profile.json"
        self.path.unlink(missing_ok=True)
        env = {"GPROF_TICK": way.tick, **(env or {})}
        argv = [PROGRAMS / f"{program}-{way.kind}", scene]
        if way.kind == "linked":
            env |= {"GPROF_STARTUP": 1, "GPROF_SHUTDOWN": self.path}
        else:
            argv = [tap.GPROFCTL, "record", "--quiet", "-o", self.path, "--", *argv]
        process = self.spawn(*argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        # gprofctl passes this on to its command.
        self.addCleanup(lambda: (process.terminate(), process.wait(tap.TIMEOUT)))
        return process

    def finish(self, process):
        """Returns the profile, with the program's `output`, its `timings` in order, and the last `clocks` by function."""
        output = process.communicate(timeout=tap.TIMEOUT)[0]
        self.assertEqual(process.returncode, 0)
        profile = gecko.load(self.path)
        profile.output, profile.main = output, recording.main_thread(profile)
        rows = [line.split()[1:] for line in output.splitlines() if line.startswith("clocks ")]
        profile.timings = [(name, Clocks(*map(float, times))) for name, *times in rows]
        profile.clocks = dict(profile.timings)
        return profile

    def play(self, way, program, scene, env=None):
        profile = self.finish(self.start(way, program, scene, env))
        self.assertEqual(profile.metadata("tick-source"), way.tick)
        return profile

    def report(self, path=None):
        return json.loads(self.gprofctl("report", "--json", path or self.path).stdout)

    def assertNear(self, measured, expected, slack=0):
        """Within 15%, and SLACK milliseconds."""
        self.assertAlmostEqual(measured, expected, delta=0.15 * expected + slack)

    def assertPlantedStalls(self, profile, path, delay):
        """Those of the example. One can be longer than planted by DELAY, which comes from `load_delay`."""
        main = recording.main_thread(profile)
        starts = [stall.start for stall in own_stalls(main)]
        listed = zip(main.markers_named("Stall"), self.report(path)["stalls"]["list"], strict=True)
        found = [(marker, row) for marker, row in listed if marker.start in starts or row["source"] == "thumbnailer"]
        # On a loaded machine GTK's own code also waits, as for the display server.
        found = [(m, row) for m, row in found if row["callback"] or row["cause"] == "computation"]
        story = [*main.markers_named("Stall"), *main.markers_named("Process stopped"), *(s for s in main.samples if s.ms > 45)]
        self.assertEqual([(row["source"], row["callback"]) for _, row in found], [row[:2] for row in PLANTED], story)
        for (_, row), (_, _, cause, ms) in zip(found, PLANTED):
            self.assertNear(row["duration_ms"], ms, delay)
            causes = [culprit["cause"] for culprit in row["culprits"] if culprit["cause"] != "cpu-wait"]
            self.assertEqual(causes[0], cause)


def ms_within(thread, state, start, end):
    return sum(
        max(min(sample.time, end) - max(sample.time - sample.ms, start), 0)
        for sample in thread.samples
        if sample.state == state
    )


def own_stalls(thread):
    """The stalls that the program is to blame for: a loaded machine adds real ones, by keeping it from the CPU."""
    return [
        stall
        for stall in thread.markers_named("Stall")
        if sum(ms_within(thread, state, stall.start, stall.end) for state in ("running", "blocked", "idle")) > 45
    ]


def ms_in(thread, function, state=None):
    return thread.total_ms(state).get(function, 0)


def read_runnable_ms(pid):
    """How long the main thread has waited for a CPU, by the kernel's count."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1]) / 1e6


def load_delay(runnable_ms):
    """A bound for how late a thread may be, when the kernel says that one waited this long for a CPU.

    It has a ceiling, as a thread that wakes gets a CPU sooner than one that computes. Without that, any result would
    do on a loaded machine.
    """
    return min(15 + 2 * runnable_ms, 60)


def watcher_delay(profile):
    """That for the whole scene, by the kernel's counts for the main thread and for the watcher."""
    clocks = profile.clocks
    return load_delay(max(clocks["play_scene"].runnable, clocks.get("watcher", clocks["play_scene"]).runnable))
