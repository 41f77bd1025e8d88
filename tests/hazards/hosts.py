"""Runs the scenarios with each tick source, linked and preloaded, and always under the signal guard."""

import collections
import contextlib
import functools
import os
from pathlib import Path

import gecko
import recording
import tap

BUILT = tap.BUILD_DIR / "tests/hazards"
GUARD = tap.preloadable(BUILT / "libsignal-guard.so")

# The CPU time that timer ticks can miss on a loaded machine; see docs/testing.md.
SKIPPED_MS = 35

Way = collections.namedtuple("Way", "tick is_linked")
WAYS = [Way(tick, is_linked) for tick in recording.TICKS for is_linked in (True, False)]

# The mode “stalls” samples only the loop's thread and those that it waits for, and needs the watcher for that.
SAMPLES_ALL = os.environ.get("GPROF_MODE") != "stalls"
if not SAMPLES_ALL:
    WAYS = [Way(recording.TICKS[0], True), Way("timer", False)]


class TimeDiffers(AssertionError):
    """The samples do not have the time that the program's clock says."""


@contextlib.contextmanager
def comparing_times():
    try:
        yield
    except AssertionError as failure:
        raise TimeDiffers(failure) from failure


def read_stolen_ms():
    return int(Path("/proc/stat").read_text().split()[8]) * 1000 / os.sysconf("SC_CLK_TCK")


def run_with_sound_clock(test, case):
    """A thread's clock goes on while a hypervisor has its CPU, and no tick can come then."""
    for tries_left in 2, 1, 0:
        before = read_stolen_ms()
        try:
            return test(case)
        except TimeDiffers:
            stolen = read_stolen_ms() - before
            if tries_left == 0 or stolen < SKIPPED_MS:
                raise
            print(f"# {case.way}: played again, as the hypervisor took {stolen:.0f} ms")


def in_ways(wanted):
    """Runs a test method once for each way that is WANTED, which it finds in `self.way`."""

    def decorate(test):
        @functools.wraps(test)
        def run(self):
            for self.way in filter(wanted, WAYS):
                with self.subTest(**self.way._asdict()):
                    run_with_sound_clock(test, self)

        # Where perf is refused a test may have no way, and must not be counted as passed.
        return run if any(map(wanted, WAYS)) else None

    return decorate


in_every_way = in_ways(lambda way: True)
linked = in_ways(lambda way: way.is_linked)
preloaded = in_ways(lambda way: not way.is_linked)


def read_figures(output):
    figures = collections.Counter()
    for line in output.splitlines():
        key, value = line.split()
        figures[key] += float(value)
    return figures


def running(profile):
    return [sample for thread in profile.threads for sample in thread.samples if sample.state == "running"]


def ms_in(profile, function):
    return sum(sample.ms for sample in running(profile) if function in sample.stack)


def unsampled_ms(profile):
    return sum(sample.ms for sample in running(profile) if not sample.stack)


def warnings(profile):
    return {note.key for note in profile.notes_of("warning")}


class TestCase(recording.TestCase):
    def environment(self, interval="1ms", buffer_size="16M", tick=None):
        return {
            "LD_PRELOAD": GUARD,
            "GPROF_TICK": tick or self.way.tick,
            "GPROF_INTERVAL": interval,
            "GPROF_BUFFER_SIZE": buffer_size,
        }

    def play(self, *scenario, guest="guest", through=(), env=None, status=0, **settings):
        """Returns the scenario's profile, with what the program said as `figures`."""
        env = {**self.environment(**settings), **(env or {})}
        if self.way.is_linked:
            path = self.dir / "own.json"
            path.unlink(missing_ok=True)
            env["OWN_PROFILE"] = path
            result = self.command(*through, BUILT / "linked", *scenario, env=env, status=status)
            profile = gecko.load(path)
            profile.result = result
        else:
            options = ["--tick", env["GPROF_TICK"], "--interval", env["GPROF_INTERVAL"]]
            options += ["--buffer-size", env["GPROF_BUFFER_SIZE"]]
            profile = self.record(*through, BUILT / guest, *scenario, options=options, env=env, status=status)
        if "tick" not in settings:
            self.assertEqual(profile.metadata("tick-source"), self.way.tick)
        self.assertNotIn("damaged", recording.losses(profile))
        profile.figures = read_figures(profile.result.stdout)
        return profile

    def play_from_load(self, *scenario, program="linked"):
        """The same for a program that neither starts the profiler nor captures, even if it is linked."""
        if not self.way.is_linked:
            return self.play(*scenario)
        path = self.dir / "at-exit.json"
        path.unlink(missing_ok=True)
        env = {**self.environment(), "GPROF_STARTUP": 1, "GPROF_SHUTDOWN": path}
        result = self.command(BUILT / program, *scenario, env=env)
        profile = gecko.load(path)
        profile.figures = read_figures(result.stdout)
        return profile

    def assert_sampled_in_full_mode(self, profile, function="ordinary_work"):
        """For work that the mode “stalls” does not sample. It must still count the time."""
        if SAMPLES_ALL:
            self.assert_sampled(profile, function)
        else:
            self.assertGreater(sum(sample.ms for sample in running(profile)), 0.9 * profile.figures.total())

    def assert_has_run(self, thread, function):
        self.assertGreater(thread.total_ms("running")[function] if SAMPLES_ALL else thread.cpu_ms, 0, thread.name)

    @comparing_times()
    def assert_sampled(self, profile, function="ordinary_work"):
        """FUNCTION has the time that its own clock says, and no few samples stand for all of it."""
        own = profile.figures[function]
        self.assertGreater(own, 4 * SKIPPED_MS, "the scenario works too briefly to tell")
        self.assertAlmostEqual(ms_in(profile, function), own, delta=0.15 * own + SKIPPED_MS)
        self.assertGreater(sum(function in sample.stack for sample in running(profile)), own / 25)
