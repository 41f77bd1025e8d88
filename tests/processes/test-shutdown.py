"""GPROF_SHUTDOWN, in programs that are linked or preloaded."""

import re

import actors
import gecko
import recording
import tap
from actors import preloaded

TREE = """burn=100 fork [ chdir=/ burn=100 report=forked ] spawn [ SAME chdir=/ burn=150 report=spawned ] wait
          chdir=/ report=main"""


class Shutdown(actors.TestCase):
    def files(self, pattern="*.json"):
        return sorted(path.name for path in self.dir.glob(pattern))

    def each_way(self, file, tick):
        """Runs the tree preloaded, then linked."""
        for program, env in ("PLAIN", preloaded()), ("LINKED", {"GPROF_STARTUP": 1}):
            self.forget_reports()
            script = f"{program} {TREE.replace('SAME', program)} exit=3"
            result = self.act(script, env={**env, "GPROF_SHUTDOWN": file, "GPROF_TICK": tick}, status=3)
            self.assertEqual(result.stdout + result.stderr, "")
            yield

    @recording.with_each_tick
    def test_one_file_holds_the_children(self, tick):
        for _ in self.each_way("p.json", tick):
            self.assertEqual(self.files(), ["p.json"])
            profile = gecko.load(self.dir / "p.json")
            self.assertEqual(len(profile.processes), 3)
            self.assertEqual(profile.processes[0], self.assertSampled(profile, "main"))
            self.assertEqual(profile.processes[0].ending_code, 3)
            self.assertSampled(profile, "forked")
            self.assertSampled(profile, "spawned")

    @recording.with_each_tick
    def test_each_process_writes_its_own_and_they_combine(self, tick):
        letters = {"main": "P", "forked": "S", "spawned": "S"}
        for _ in self.each_way("p-%p.json", tick):
            names = {name: f"p-{letter}{self.report(name).pid}.json" for name, letter in letters.items()}
            self.assertCountEqual(self.files(), names.values())
            self.gprofctl("combine", "p-%p.json")
            combined = gecko.load(self.dir / "p-C.json")
            self.assertEqual(len(combined.processes), 3)
            for name, file in names.items():
                own = gecko.load(self.dir / file)
                self.assertEqual(own.processes, [self.assertSampled(own, name)])
                self.assertSampled(combined, name)

    def test_a_process_that_two_gatherers_saw_is_combined_once(self):
        self.record_script("PLAIN fork [ burn=80 report=child ] wait", env={"GPROF_SHUTDOWN": "p-%p.json"})
        self.gprofctl("combine", "p-%p.json", "recorded.json")
        combined = gecko.load(self.dir / "p-C.json")
        self.assertEqual(len(combined.processes), 2)
        self.assertSampled(combined, "child")

    def test_a_child_that_ends_later_does_not_overwrite(self):
        script = "PLAIN spawn [ PLAIN report=child await=p.json ] await=child report=main"
        self.act(script, env=preloaded(GPROF_SHUTDOWN="p.json"))
        profile = gecko.load(self.dir / "p.json")
        self.assertEqual([(row.pid, row.ending) for row in profile.processes],
                         [(self.report("main").pid, "exit"), (self.report("child").pid, "none")])

    def test_a_child_with_another_file_writes_that(self):
        script = "PLAIN setenv=GPROF_SHUTDOWN=inner.json spawn [ PLAIN burn=80 report=child ] wait"
        self.act(script, env=preloaded(GPROF_SHUTDOWN="outer.json"))
        self.assertEqual(self.files(), ["inner.json", "outer.json"])
        self.assertSampled(gecko.load(self.dir / "inner.json"), "child")

    def test_shells_pass_the_run_on(self):
        for shell in "sh", "bash":
            self.command(shell, "-c", '"$0" burn=80 report=a; "$0" burn=80 report=b; :', actors.PLAIN,
                         env=preloaded(GPROF_SHUTDOWN="p.json"))
            profile = gecko.load(self.dir / "p.json")
            self.assertEqual([row.name for row in profile.processes], [shell, "actor", "actor"])

    def test_time_before_the_recorder_was_loaded_has_a_name_of_its_own(self):
        settings = [f"{key}={value}" for key, value in preloaded(GPROF_SHUTDOWN="p.json").items()]
        self.command("sh", "-c", 'sleep 0.3; exec env "$@"', "sh", *settings, actors.PLAIN, "burn=5")
        first = gecko.load(self.dir / "p.json").threads[0].samples[0]
        self.assertEqual(first.stack, ("[before the profiler started]",))
        self.assertGreater(first.ms, 250)

    def test_ways_of_dying(self):
        for last, status in ("signal=11", -11), ("signal=9", -9), ("_exit=2", 2), ("clearenv exec [ true ]", 0):
            with self.subTest(last):
                self.forget_reports()
                self.act(f"PLAIN burn=80 report=main {last}", env=preloaded(GPROF_SHUTDOWN="p.json"), status=status)
                self.assertSampled(gecko.load(self.dir / "p.json"), "main")
                self.act(f"PLAIN {last}", env=preloaded(GPROF_SHUTDOWN="p-%p.json"), status=status)
                self.assertEqual(self.files(), ["p.json"])

    def test_the_exporter_is_chosen_by_suffix_or_by_name(self):
        self.act("PLAIN burn=20", env=preloaded(GPROF_SHUTDOWN="a.folded"))
        self.act("PLAIN burn=20 clearenv", env=preloaded(GPROF_SHUTDOWN="b-%p.json", GPROF_EXPORTER="folded"))
        for name in "a.folded", *self.files():
            self.assertRegex((self.dir / name).read_text(), r";burn \d+\n")
        self.assertEqual(len(self.files()), 1)

    def test_a_failure_is_explained_and_the_profile_kept(self):
        for file, exporter, text in ("p.json", "flame", "flamegraph"), ("absent/p-%p.json", None, "No such file"):
            env = preloaded(GPROF_SHUTDOWN=file, GPROF_EXPORTER=exporter, TMPDIR=self.dir)
            errors = self.act("PLAIN exit=3", env=env, status=3).stderr
            self.assertIn(text, errors)
            self.gprofctl("report", re.search("is safe in (.*)", errors)[1])

    def test_no_recording_is_said_once(self):
        for file in "p.json", "p-%p.json":
            for program, env in ("PLAIN", preloaded(GPROF_STARTUP=None)), ("LINKED", {}):
                result = self.act(f"{program} fork [ ] spawn [ {program} ] wait", env={**env, "GPROF_SHUTDOWN": file})
                self.assertEqual(result.stderr.count("set GPROF_STARTUP=1"), 1, result.stderr)
                self.assertEqual(self.files(), [])

    def test_a_recording_that_the_program_started_is_written(self):
        for file in "p.json", "p-%p.json":
            self.forget_reports()
            self.act("LINKED start burn=30 stop", env={"GPROF_SHUTDOWN": file})
            (name,) = self.files()
            self.assertGreater(actors.burnt_ms(gecko.load(self.dir / name).processes[0]), 15)

    def test_gprofctl_does_not_overwrite_the_profile_that_it_reads(self):
        exported = {"GPROF_STARTUP": 1, "GPROF_SHUTDOWN": "p.json"}
        self.act("LINKED", env=exported)
        self.gprofctl("report", "p.json", env=exported)
        self.assertEqual(gecko.load(self.dir / "p.json").processes[0].name, "actor-linked")

    def test_a_folder_may_have_the_placeholder_in_its_name(self):
        (self.dir / "100%pure").mkdir()
        self.act("PLAIN fork [ ] wait", env=preloaded(GPROF_SHUTDOWN="p.json"), cwd=self.dir / "100%pure")
        self.assertEqual(len(gecko.load(self.dir / "100%pure/p.json").processes), 2)

    @recording.with_each_tick
    def test_a_daemon_is_profiled_into_the_folder_first_named(self, tick):
        for program in "PLAIN", "LINKED":
            self.forget_reports()
            script = f"{program} fork [ setsid fork [ chdir=/ burn=80 report=daemon ] _exit=0 ]"
            self.act(script, env=preloaded(GPROF_SHUTDOWN="p-%p.json", GPROF_TICK=tick))
            self.assertSampled(gecko.load(self.dir / f"p-S{self.report('daemon').pid}.json"), "daemon")


tap.main()
