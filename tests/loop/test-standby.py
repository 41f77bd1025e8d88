"""The mode “stalls”, which samples only while a loop is slow."""

import json
import subprocess

import gecko
import recording
import scenes
import session
import tap
from scenes import SOME_WAYS, WAYS, in_ways, ms_in

MODE = {"GPROF_MODE": "stalls"}


def describe_groups(report):
    """What must not depend on the mode, for each of the example's planted stalls."""
    return {
        group["source"]: (
            group["signature"], group["callback"], group["cause"], group["count"],
            [(step["kind"], step["function"]) for step in group["origins"][0]["steps"]] if group["origins"] else None,
            [(each["kind"], each["holder"] and each["holder"]["thread"], each["method"])
             for each in group["blockers"][:1]],
        )
        for group in report["stalls"]["groups"] if group["source"] in [row[0] for row in scenes.PLANTED]
    }


def ms_with_stack(thread, start, end):
    """A thread that waits for a CPU is seen to, with or without one."""
    return sum(max(min(sample.time, end) - max(sample.time - sample.ms, start), 0) for sample in thread.samples
               if sample.stack and sample.stack != ("[unsampled wait]",))


class Stalls(scenes.TestCase):
    @in_ways(SOME_WAYS)
    def test_planted_stalls_are_explained_as_in_full(self, way):
        self.play(way, "loops", "stutter")
        expected = describe_groups(self.report())
        profile = self.play(way, "loops", "stutter", MODE)
        self.assertEqual(describe_groups(self.report()), expected)
        self.assertEqual(expected["cache lookup"][-1], [("mutex", "cache", None)])
        self.assertEqual((profile.metadata("mode"), profile.metadata("buffer-size")), ("stalls", str(1 << 20)))
        self.assertGreater(ms_in(profile.thread("cache"), "rebuild_cache"), 200)

        # The watcher may wait for a CPU too.
        slack = scenes.watcher_delay(profile) - scenes.load_delay(0)
        for stall in scenes.own_stalls(profile.main):
            self.assertGreater(ms_with_stack(profile.main, stall.start, stall.end),
                               0.8 * (stall.end - stall.start) - slack)
            self.assertLess(scenes.ms_within(profile.main, "idle", stall.start, stall.end), 1)

    def test_a_thread_that_turns_out_to_be_awaited_was_sampled(self):
        self.play(WAYS[-1], "holders", "locks", MODE)
        groups = {group["callback"]: group for group in self.report()["stalls"]["groups"]}
        for function in "wait_for_mutex", "wait_for_condition", "wait_for_task", "wait_for_join", "wait_for_chain":
            with self.subTest(function):
                blocker = groups[function]["blockers"][0]
                holder = (blocker["next"] or blocker)["holder"]
                self.assertEqual((holder["thread"], holder["function"]), ("culprit", "hold_for_long"))

    def test_a_run_of_late_frames_is_sampled(self):
        profile = self.play(WAYS[0], "windows4", "slow-draw", {**self.display(), **MODE})
        # Each of the 12 draws for 25 ms, which is over before its turn would be sampled.
        self.assertGreater(ms_in(profile.main, "draw_slowly", "running"), 6 * 25)


class ShortTurns(scenes.TestCase):
    @in_ways(SOME_WAYS)
    def test_they_are_counted_but_neither_sampled_nor_idle(self, way):
        profile = self.play(way, "standby", "short-turns", MODE)
        main, report = profile.main, self.report()
        turns = [clocks for name, clocks in profile.timings if name == "short_turn"]
        whole = profile.clocks["play_short_turns"]
        in_turns = sum(turn.wall for turn in turns)

        # A loaded machine makes some turns long.
        self.assertLessEqual(ms_in(main, "short_turn", "running"),
                             sum(turn.cpu + 4 for turn in turns if turn.wall > 10))
        bystander = profile.thread("bystander") if way.kind == "unaware" else None
        if bystander:
            self.assertEqual(ms_in(bystander, "work_beside", "running"), 0)
            self.assertNear(bystander.ms("running"), profile.clocks["work_beside"].cpu)
        self.assertNear(report["cpu_ms"], profile.clocks["play_scene"].cpu + profile.clocks["work_beside"].cpu)

        [row] = [thread for thread in report["threads"] if thread["main"]]
        self.assertNear(row["idle_ms"], whole.wall - in_turns, scenes.watcher_delay(profile))
        self.assertGreater(row["unsampled_wait_ms"], sum(1.5 for turn in turns if turn.wall <= 10))
        for dispatch in main.markers_named("Dispatch"):
            if dispatch.end - dispatch.start < 10 and not ms_with_stack(main, dispatch.start - 40, dispatch.end + 40):
                self.assertLess(scenes.ms_within(main, "idle", dispatch.start, dispatch.end), 1)
        self.assertIn("(mode stalls)", self.gprofctl("report", self.path).stdout)


class Idle(scenes.TestCase):
    def test_nothing_of_ours_wakes_in_either_mode(self):
        processes = [
            self.spawn(scenes.PROGRAMS / "standby-linked", "idle", stdout=subprocess.PIPE,
                       env={"GPROF_STARTUP": 1, "GPROF_MODE": mode, "GPROF_STALL_DIR": self.dir, "GPROF_STALL": "1min"})
            for mode in ("full", "stalls")
        ]
        for process in processes:
            self.assertIn("wake-ups 0\n", process.communicate(timeout=tap.TIMEOUT)[0])


class Files(session.TestCase, scenes.TestCase):
    def wait_for_file(self, folder):
        [path] = tap.wait_until(lambda: list(folder.glob("*.json.gz")), "a stall file")
        return path

    def test_a_deadlock_is_saved_and_redacted_unless_that_is_declined(self):
        for name, redact in ("usual", None), ("plain", 0):
            env = {**MODE, "GPROF_STARTUP": 1, "GPROF_STALL_DIR": self.dir / name, "GPROF_STALL_REDACT": redact}
            self.spawn(scenes.PROGRAMS / "loops-linked", "deadlock", env=env, stdout=subprocess.DEVNULL)
        for name, redacted in ("usual", "true"), ("plain", None):
            path = self.wait_for_file(self.dir / name)
            self.assertEqual(gecko.load(path).metadata("redacted"), redacted)
            [cycle] = self.report(path)["deadlocks"]
            self.assertEqual([{"lock_forwards", "lock_backwards"} & {frame["name"] for frame in member["stack"]}
                              for member in cycle], [{"lock_forwards"}, {"lock_backwards"}])

    def test_a_duration_is_recorded_in_full_and_then_the_mode_goes_on(self):
        host = self.host(env={"GPROF_STALL": "1min"})
        self.assertIn("full or stalls", self.gprofctl("start", "--mode", "stall", host.pid, status=2).stderr)
        self.gprofctl("start", "--mode", "stalls", "--buffer-size", "2M", host.pid)
        self.gprofctl("capture", host.pid, "--duration", "300ms", "-o", "full.json")
        self.gprofctl("capture", host.pid, "-o", "all.json")

        full, whole = gecko.load(self.dir / "full.json"), gecko.load(self.dir / "all.json")
        self.assertEqual((full.metadata("mode"), whole.metadata("mode")), ("full", "stalls"))
        self.assertEqual(whole.metadata("buffer-size"), str(2 << 20))
        self.assertGreater(ms_in(recording.main_thread(full), "g_main_context_iteration", "idle"), 150)
        self.assertGreater(ms_in(full.thread("gdbus"), "g_main_loop_run"), 150)
        self.assertEqual([s.stack for s in whole.thread("gdbus").samples if s.state == "blocked"][-1],
                         ("[unsampled wait]",))

    def test_a_killed_program_says_that_its_last_cpu_time_is_missing(self):
        profile = self.record("sh", "-c", "sleep 0.3; kill -KILL $$", env=MODE, status=128 + 9)
        self.assertIn("uncounted-end", [note.key for note in profile.notes_of("warning")])
        gate = self.gprofctl("report", "--fail-if", "cpu>10s", profile.path, status=None)
        self.assertIn("CANNOT JUDGE", gate.stdout + gate.stderr)
        self.assertEqual(json.loads(self.gprofctl("report", "--json", profile.path).stdout)["idle_ms"], 0)


tap.main()
