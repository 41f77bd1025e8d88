import os
import re

import gecko
import scenes
import session
import tap
from scenes import SOME_WAYS, WAYS, in_ways

PLUGIN = {"PLUGIN": scenes.PROGRAMS / "liblocking-plugin.so"}

# The kind of each wait, and the thread to blame.
LOCKS = {
    "wait_for_mutex": ("mutex", "culprit"),
    "wait_for_rec_mutex": ("mutex", "culprit"),
    "wait_for_posix_mutex": ("mutex", "culprit"),
    "wait_for_reading": ("rwlock", "culprit"),
    "wait_for_writing": ("rwlock", "culprit"),
    "wait_for_readers": ("rwlock", None),
    "wait_for_condition": ("condition", "culprit"),
    "wait_for_queue": ("condition", "culprit"),
    "wait_for_queue_lock": ("mutex", "culprit"),
    "wait_for_timeout": ("condition", None),
    "wait_for_join": ("join", "culprit"),
    "wait_for_task": ("condition", "culprit"),
    "wait_in_line": ("mutex", "culprit"),
    "wait_for_chain": ("mutex", "middle"),
}


def names(stack):
    return [frame["name"] for frame in stack]


def groups_in(report, function):
    return [group for group in report["stalls"]["groups"] if function in names(group["stack"]) + [group["callback"]]]


class Holders(scenes.TestCase):
    @in_ways(WAYS)
    def test_each_kind_of_lock_names_its_holder_or_nobody(self, way):
        profile = self.play(way, "holders", "locks")
        report = self.report()
        for function, (kind, holder) in LOCKS.items():
            with self.subTest(function):
                [group] = groups_in(report, function)
                [blocker] = [each for each in group["blockers"] if each["kind"] == kind and each["time_ms"] > 40]
                self.assertEqual(blocker["holder"] and blocker["holder"]["thread"], holder)
                clocks = profile.clocks[function]
                self.assertNear(blocker["time_ms"], clocks.wall - clocks.runnable, scenes.watcher_delay(profile))
                if holder == "middle":
                    self.assertEqual(blocker["holder"]["function"], "hold_and_wait")
                    blocker = blocker["next"]
                    self.assertEqual(blocker["holder"]["thread"], "culprit")
                if holder:
                    self.assertEqual(blocker["holder"]["function"], "hold_for_long")
                    self.assertIsNone(blocker["next"])
                else:
                    self.assertIn("unknown", blocker["text"])
        self.assertEqual(report["deadlocks"], [])

        # The main thread does wait for the bystander, but only after its loop.
        last_stall = profile.main.markers_named("Stall")[-1]
        waits = [m for thread in profile.threads for m in thread.markers_named("Wait") if m.start < last_stall.end]
        self.assertNotIn("bystander", [wait.data.get("holder-name") for wait in waits])
        for wait in profile.main.markers_named("Wait"):
            ends = [thread.tid for thread in profile.threads for marker in thread.markers_named("Awaited")
                    if marker.data["flow"] == wait.data["flow"]]
            self.assertEqual(ends, [wait.data["holder"]] if wait.data["holder"] else [])
        # No hook is on a stack that waits.
        self.assertEqual([s.stack for s in profile.main.samples if s.state == "blocked" and
                          any(name.startswith("hook_") for name in s.stack)], [])
        self.assertRegex(" ".join(self.gprofctl("report", "--rows=0", self.path).stdout.split()),
                         r"\d+ ms waiting for a mutex that thread culprit held, in hold_for_long")

    def check_deadlock(self, expected):
        report = self.report()
        [cycle] = report["deadlocks"]
        self.assertEqual(len(cycle), len(expected))
        for member, (thread, function) in zip(cycle, expected):
            self.assertRegex(member["thread"], thread)
            self.assertIn(function, names(member["stack"]))
        self.assertEqual(report["verdict"][0]["kind"], "deadlock")
        section = re.search(r"^Deadlock.*?\n\n", self.gprofctl("report", self.path).stdout, re.M | re.S)[0]
        for _, function in expected:
            self.assertIn(function, section)
        self.assertNotIn("bystander", section)

    @in_ways(WAYS)
    def test_a_cycle_of_gmutexes_is_a_deadlock(self, way):
        self.play(way, "holders", "deadlock")
        self.check_deadlock([("^holders", "lock_forwards"), ("^culprit$", "lock_backwards")])

    @in_ways(SOME_WAYS)
    def test_so_is_locking_twice_even_through_a_later_plugin(self, way):
        self.play(way, "holders", "twice", PLUGIN)
        self.check_deadlock([("^holders", "lock_twice")])

    @in_ways(SOME_WAYS)
    def test_a_holder_that_never_lets_go_is_named_even_in_a_small_ring(self, way):
        profile = self.play(way, "holders", "for-ever", {"GPROF_BUFFER_SIZE": "64K"})
        wait = profile.main.markers_named("Wait")[-1]
        self.assertEqual(wait.data["holder"], profile.thread("culprit").tid)
        report = self.report()
        self.assertEqual(report["deadlocks"], [])
        self.assertIn("waiting for a mutex that thread culprit held, in work_burn_ms", report["verdict"][0]["text"])

    @in_ways(SOME_WAYS)
    def test_a_program_with_its_own_stub_for_unlocking_still_learns_who_unlocked(self, way):
        profile = self.play(way, "holders-no-pie", "locks")
        self.assertIn("once it unlocks", profile.metadata("probe/waits"))
        [group] = groups_in(self.report(), "wait_for_mutex")
        self.assertEqual(group["blockers"][0]["holder"]["thread"], "culprit")

    @in_ways(SOME_WAYS)
    def test_the_host_may_load_unload_and_fork_meanwhile(self, way):
        for scene in "loading", "forking":
            self.assertEqual(self.play(way, "holders", scene, PLUGIN).metadata("probe/waits"), "on")

    def test_switched_off_it_marks_nothing(self):
        profile = self.play(WAYS[0], "holders", "deadlock", {"GPROF_PROBES": "-waits"})
        self.assertEqual(len(profile.main.markers_named("Stall")), 1)
        self.assertEqual([marker for thread in profile.threads for marker in thread.markers_named("Wait")], [])


class Targets(scenes.TestCase, session.TestCase):
    def play_targets(self, way):
        self.folder = self.dir.resolve() / "-".join(way)
        self.folder.mkdir()
        return self.finish(self.start(way, "targets", "targets", cwd=self.folder))

    @in_ways(WAYS)
    def test_a_wait_names_its_file_peer_call_or_child(self, way):
        profile = self.play_targets(way)
        # Under a seccomp filter the profiler leaves sockets alone.
        has_peers = "Seccomp:\t0" in open(f"/proc/{os.getpid()}/status").read()
        port = re.search(r"^port (\d+)", profile.output, re.M)[1]
        expected = [
            *({"kind": "file", "path": f"{self.folder}/secret to {verb}"} for verb in "read write open lock".split()),
            *({"kind": "socket", "peer": peer} if has_peers else None
              for peer in (f"127.0.0.1:{port}", "secret socket")),
            {"kind": "child", "command": "sleep 0.15"},
            {"kind": "child", "command": "sleep 0.16"},
            {"kind": "dbus", "peer": "org.example.Secret", "method": "org.example.Slow.Think"},
            None,
            None,
            *({"kind": "file", "path": f"{self.folder}/secret to {verb}"} for verb in ("stat", "sync")),
        ]
        stalls = [stall for stall in scenes.own_stalls(profile.main) if stall.end - stall.start > 140]
        for stall, fields in zip(stalls, expected, strict=True):
            found = [wait.data for wait in profile.main.markers_named("Wait")
                     if min(wait.end, stall.end) - max(wait.start, stall.start) > 50]
            self.assertEqual(found, [fields] if fields else [])

        blockers = [blocker for group in self.report()["stalls"]["groups"] for blocker in group["blockers"]]
        self.assertIn(("dbus", "org.example.Secret", "org.example.Slow.Think"),
                      [(each["kind"], each["target"], each["method"]) for each in blockers])
        self.assertIn(f"{self.folder}/secret to read", [each["target"] for each in blockers])

    def test_redaction_keeps_only_the_kind(self):
        self.play_targets(WAYS[0])
        public = self.dir / "public.json"
        self.gprofctl("convert", self.path, "-o", public, "-O", "redact=true")
        for private in "secret to", "org.example.Secret", "Think", "sleep 0.1":
            self.assertIn(private, self.path.read_text())
            self.assertNotIn(private, public.read_text())
        kinds = {wait.data["kind"] for thread in gecko.load(public).threads for wait in thread.markers_named("Wait")}
        self.assertLessEqual({"file", "child", "dbus"}, kinds)


tap.main()
