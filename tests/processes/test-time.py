"""A profile's times are those of the machine, and its CPU time is the application's."""

import os
import time

import actors
import gecko
import recording
import tap
from actors import words

NEW_NAMESPACE = ("unshare", *(() if os.geteuid() == 0 else ("--map-root-user",)), "--time")
SHIFTS = {
    "behind": ("faketime", "-f", "-2d"),
    "fast": ("faketime", "-f", "+1y x50"),
    "stopped": ("faketime", "-f", "2020-01-01 00:00:00"),
    "namespace ahead": (*NEW_NAMESPACE, "--monotonic", "86400", "--boottime", "500", "--fork"),
    "namespace behind": (*NEW_NAMESPACE, "--monotonic", "-20", "--fork"),
}
# The loader must not complain that the sanitizer's library comes after faketime's.
ENV = {"ASAN_OPTIONS": actors.preloaded()["ASAN_OPTIONS"]}


def own_cpu_ms(profile):
    return float(profile.metadata("profiler-cpu-time").removesuffix("us")) / 1000


def date(profile):
    return int(profile.json["gprof"]["originRealNs"]) / 1e9 + profile.start / 1000


class Clocks(actors.TestCase):
    def test_a_child_with_a_shifted_clock_is_on_the_common_time_line(self):
        (self.dir / "count.c").write_text("int main (void) { for (volatile long i = 0; i < 100000000; i++); }")
        program = self.compile("count", "count.c")
        for name, shift in SHIFTS.items():
            with self.subTest(name):
                began = time.monotonic()
                profile = self.record("sh", "-c", '"$@"; exit $?', "sh", *shift, program, tick="timer", env=ENV)
                self.assertLess(profile.end - profile.start, (time.monotonic() - began) * 1000)
                shell, child = profile.json["gprof"]["processes"][0], profile.json["gprof"]["processes"][-1]
                self.assertEqual(child["name"], "count")
                self.assertTrue(shell["start"] < child["end"] <= profile.end, (shell, child))
                thread = recording.main_thread(profile, -1)
                self.assertGreater(thread.total_ms("running")["main"], max(10, thread.cpu_ms / 2))
                self.assertFalse([t for t in profile.threads if t.markers_named("Machine suspended")])

    def test_an_application_with_a_shifted_clock_captures_itself_and_its_children(self):
        for name in "behind", "namespace ahead":
            with self.subTest(name):
                began, real = time.monotonic(), time.time()
                script = "LINKED follow=1 start burn=50 spawn [ PLAIN burn=50 ] wait capture=p.json"
                self.command(*SHIFTS[name], *words(script), env=ENV)
                profile = gecko.load(self.dir / "p.json")
                self.assertTrue(began < int(profile.json["gprof"]["originMonotonicNs"]) / 1e9 < time.monotonic())
                self.assertTrue(real < date(profile) < time.time())
                self.assertEqual([actors.burnt_ms(process) > 25 for process in profile.processes], [True, True])

    def test_a_process_that_enters_a_namespace_by_exec_stays_one(self):
        profile = self.record(*SHIFTS["namespace ahead"][:-1], actors.PLAIN, "burn=50")
        self.assertEqual([actors.burnt_ms(process) > 25 for process in profile.processes], [True])

    def test_a_shift_that_cannot_be_learned_is_named(self):
        hide_proc = ("--mount", "sh", "-c", 'mount -t tmpfs none /proc && exec "$0" burn=20', actors.PLAIN)
        profile = self.record(*SHIFTS["namespace ahead"], *hide_proc)
        self.assertIn("its clock is shifted", " ".join(note.text for note in profile.notes))

    def test_the_date_is_right_on_both_sides_of_a_suspend(self):
        env = {**ENV, "LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {actors.PROGRAMS / 'libsuspend.so'}"}
        began = time.time()
        self.act("LINKED start burn=30 report=suspended burn=30 stop capture=p.json", env=env)
        profile = gecko.load(self.dir / "p.json")
        (marker,) = recording.main_thread(profile).markers_named("Machine suspended")
        self.assertAlmostEqual(marker.data["length"], 3600_000, delta=5)
        self.assertTrue(began - 0.01 < date(profile) < time.time())

        self.gprofctl("convert", "p.json", "--range", f"{marker.start + 0.001:.6f}ms..", "-o", "later.json")
        self.assertTrue(began < date(gecko.load(self.dir / "later.json")) - 3600 < time.time())


class Accounts(actors.TestCase):
    def test_children_take_the_interval_of_the_latest_start(self):
        for env in {}, {"GPROF_INTERVAL": "2ms"}:
            self.act("LINKED follow=1 start stop interval=7000 start spawn [ PLAIN ] wait capture=p.json", env=env)
            intervals = [note.text for note in gecko.load(self.dir / "p.json").notes if note.key == "interval"]
            self.assertEqual(intervals, ["7000us", "7000us"])

    def test_our_own_threads_are_not_the_applications(self):
        script = "LINKED follow=1 start fill=3000 capture=a.json capture=a.json capture=a.json burn=60 capture=p.json"
        for env in {}, actors.preloaded():
            self.act(script, env=env)
            profile = gecko.load(self.dir / "p.json")
            self.assertEqual([thread.name for thread in profile.threads if thread.name.startswith("gprof-")], [])
            # Three captures of 3 MB have gone somewhere.
            self.assertGreater(own_cpu_ms(profile), 10)
            self.assertLess(sum(thread.cpu_ms for thread in profile.threads if not thread.is_main), 10)

    def test_the_watcher_has_its_cpu_time_recorded(self):
        profile = self.record_script("PLAIN burn=200")
        self.assertTrue(0 < own_cpu_ms(profile) < profile.end - profile.start)

    @recording.with_each_tick
    def test_waits_overlap_no_other_sample(self, tick):
        script = "PLAIN repeat=15 [ burn=7 spawn [ /bin/sleep 0.02 ] wait ]"
        samples = recording.main_thread(self.record_script(script, tick=tick, options=["--no-children"])).samples
        self.assertGreater(sum(sample.ms for sample in samples if sample.state == "blocked"), 200)
        for earlier, later in zip(samples, samples[1:]):
            if earlier.state != "running" or later.state != "running":
                self.assertGreater(later.time - later.ms, earlier.time - 0.11, (earlier, later))

    def test_a_selection_keeps_how_a_process_ended_and_does_not_move_that(self):
        profile = self.record_script("PLAIN burn=100 exit=3", status=3)
        self.gprofctl("convert", profile.path, "--range", "..50ms", "-o", "part.json")
        part = gecko.load(self.dir / "part.json")
        self.assertEqual(part.processes[0][4:6], ("exit", 3))
        self.assertIsNone(part.threads[0].json["processShutdownTime"])

    def test_advice_names_a_pause_only_if_there_was_one(self):
        paused = self.record_script("LINKED pause burn=400").result.stderr
        self.assertIn("was paused", paused)
        self.assertNotIn("setuid", paused)
        self.assertIn("The cause is not known", self.record_script("LINKED stop burn=400").result.stderr)


tap.main()
