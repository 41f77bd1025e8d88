"""What gprofctl record -p says of a process."""

import os
import shutil
import sys
from pathlib import Path

import attaching
import recording
import session
import tap

FIRST_SCREEN = 40


class Gtk(attaching.TestCase):
    """Plain GTK programs, which like gprofctl run without privileges."""

    def launch(self, scene):
        self.user = self.unprivileged_gprofctl()
        shutil.copy(attaching.BUILT / "gtk-scenes", self.dir)
        return self.start(*self.user[:-1], "./gtk-scenes", scene, env=self.display())

    def first_screen(self):
        return " ".join(" ".join(self.gprofctl("report", attaching.OUTPUT).stdout.splitlines()[:FIRST_SCREEN]).split())

    def test_a_deadlock(self):
        process = self.launch("deadlock")
        profile = self.look(process.pid, "1200ms", gprofctl=self.user)
        self.assertEqual([finding["kind"] for finding in profile.report["verdict"]][:2], ["deadlock", "frozen"])
        for text in profile.said, self.first_screen():
            self.assertIn("the main thread, in on_save, was waiting for a mutex that thread db held; "
                          "thread db, in vacuum_db, was waiting for a mutex that the main thread held", text)
        self.assertRegex(self.first_screen(), r"on_save scenes.c:\d+ .* vacuum_db scenes.c:\d+")

    def test_a_spinning_callback_and_its_shares(self):
        process = self.launch("spin")
        recorder = self.attach(process.pid, "--interval", "1ms", gprofctl=self.user)
        self.wait_for_samples(process.pid, 4000)
        profile = self.finish(recorder)
        self.assertRegex(self.first_screen(), r'\(callback on_search, source "the scene"\) had been frozen .* sixty ')
        times = profile.main.total_ms("running")
        for name, share in ("sixty", 0.6), ("thirty", 0.3), ("ten", 0.1):
            self.assertAlmostEqual(times[name] / profile.main.cpu_ms, share, delta=0.05)


class Stalls(attaching.TestCase):
    def only_group(self, process):
        [group] = self.look(process.pid).report["stalls"]["groups"]
        self.assertEqual((group["count"], group["source"]), (1, "the scene"))
        return group

    def test_a_read_names_its_file(self):
        os.mkfifo(self.dir / "settings")
        group = self.only_group(self.scene("read", "settings"))
        self.assertEqual((group["callback"], group["cause"]), ("on_open", "read"))
        self.assertEqual(group["blockers"][0]["target"], str(self.dir / "settings"))
        self.assertLessEqual({"read_settings", "main"}, {frame["name"] for frame in group["stack"]})

    def test_a_wait_for_a_child_names_its_command(self):
        group = self.only_group(self.scene("child"))
        self.assertEqual((group["callback"], group["cause"]), ("on_export", "child"))
        self.assertIn("sleep 1000", group["blockers"][0]["target"])

    def test_the_holder_of_a_gmutex_is_not_guessed(self):
        group = self.only_group(self.scene("deadlock", "glib"))
        self.assertEqual((group["callback"], group["cause"]), ("on_save", "mutex"))
        self.assertIsNone(group["blockers"][0]["holder"])

    def test_a_private_loop_is_a_stall_but_a_nested_or_busy_one_is_none(self):
        self.assertEqual(self.only_group(self.scene("nested", "private"))["callback"], "on_nested")
        nested = self.look(self.scene("nested").pid)
        self.assertEqual((nested.report["stalls"]["count"], nested.report["verdict"][0]["kind"]), (0, "fine"))
        self.assertEqual(self.look(self.scene("busy").pid, "500ms", "--stall", "400ms").report["stalls"]["count"], 0)

    def test_one_that_ends_has_its_length_and_the_process_its_status(self):
        process = self.scene("listen")
        recorder = self.attach(process.pid)
        self.tell(process)
        own = float(process.stdout.readline())
        process.stdin.close()
        profile = self.finish(recorder, interrupts=False)
        [group] = profile.report["stalls"]["groups"]
        self.assertEqual(group["callback"], "hiccup")
        self.assertAlmostEqual(group["total_ms"], own, delta=own / 4)
        self.assertEqual((profile.processes[0].ending, profile.processes[0].ending_code), ("exit", 7))
        self.assertEqual(process.wait(), 7)

    def test_the_profile_says_what_it_cannot_see(self):
        profile = self.look(self.scene("spin", env={"NO_TIMEOUT": 1}).pid)
        warnings = {note.key: note.text for note in profile.notes_of("warning")}
        self.assertIn("frames, stalls shorter than", warnings["from-outside"])
        self.assertIn("unproven-stalls", warnings)
        self.assertRegex(profile.metadata("probe/frames"), "^unavailable")


class Processes(attaching.TestCase):
    def test_threads_that_come_and_go_keep_their_cpu_time(self):
        process = self.scene("churn")
        recorder = self.attach(process.pid)
        self.tell(process)
        own = float(process.stdout.readline())
        profile = self.finish(recorder)
        self.assertAlmostEqual(sum(thread.cpu_ms for thread in profile.threads) / own, 1, delta=0.05)
        self.assertTrue(any(thread.total_ms("running")["live_briefly"] for thread in profile.threads))

    def test_a_process_whose_first_thread_has_ended(self):
        process = self.scene("leave")
        tap.wait_until(lambda: attaching.read_status(process.pid, "State") == "Z", "the first thread's end")
        self.assertGreater(self.look(process.pid).thread("heir").total_ms("running")["sixty"], 0)

    def test_an_exec_is_followed(self):
        shutil.copy(attaching.BUILT / "scenes", self.dir / "second")
        process = self.scene("exec", "./second", "spin")
        recorder = self.attach(process.pid)
        self.tell(process)
        self.assertEqual(process.stdout.readline(), "ready\n")
        self.wait_for_samples(process.pid, 40)
        profile = self.finish(recorder)
        self.assertEqual(profile.processes[0].name, "second")
        self.assertEqual(profile.report["stalls"]["groups"][0]["callback"], "on_search")

    def test_libraries_at_one_address_keep_their_own_names(self):
        process = self.scene("plugins", *(attaching.BUILT / f"lib{name}-plugin.so" for name in ("first", "second")))
        recorder = self.attach(process.pid)
        print("\n", file=process.stdin, flush=True)
        stacks = {sample.stack for sample in self.finish(recorder, interrupts=False).main.samples}
        pairs = {(stack[i], stack[i + 1]) for stack in stacks for i in range(len(stack) - 1) if "_outer" in stack[i]}
        self.assertEqual({pair for pair in pairs if "_inner" in pair[1]},
                         {("first_outer", "first_inner"), ("second_outer", "second_inner")})

    def test_a_sandbox_with_its_own_files_and_ids(self):
        (self.dir / "info").write_text("[Application]\nname=org.example.Notes\n")
        links = [word for name in ("lib", "lib64") for word in ("--symlink", f"usr/{name}", f"/{name}")]
        outer = self.start("bwrap", "--unshare-all", "--die-with-parent", "--ro-bind", "/usr", "/usr", *links,
                           "--proc", "/proc", "--ro-bind", attaching.BUILT / "scenes", "/app/bin/notes",
                           "--ro-bind", "info", "/.flatpak-info", "/app/bin/notes", "deadlock")
        pid = outer.pid
        while children := Path(f"/proc/{pid}/task/{pid}/children").read_text():
            pid = int(children)
        profile = self.look(pid)
        self.assertEqual(profile.metadata("application-id"), "org.example.Notes")
        holder = profile.report["stalls"]["groups"][0]["blockers"][0]["holder"]
        self.assertEqual((holder["tid"], holder["function"]), (profile.thread("db").tid, "vacuum_db"))

    def test_python_functions_are_named(self):
        (self.dir / "notes.py").write_text(
            "import ctypes, time\nfrom gi.repository import GLib\n"
            "ctypes.CDLL(None).prctl(0x59616d61, ctypes.c_ulong(-1))  # PR_SET_PTRACER\n"
            "def doze():\n    print('ready', flush=True)\n    time.sleep(1000)\n"
            "def on_open():\n    doze()\nGLib.idle_add(on_open)\nGLib.MainLoop().run()\n")
        profile = self.look(self.start(sys.executable, "notes.py").pid)
        [group] = profile.report["stalls"]["groups"]
        self.assertEqual((profile.processes[0].name, group["callback"], group["cause"]),
                         ("notes.py", "on_open", "sleep"))
        self.assertIn(("doze", 6), [(frame["name"], frame["line"]) for frame in group["stack"]])


class WithLibgprof(session.TestCase, attaching.TestCase):
    def test_its_own_profiler_is_used_and_left_as_it_was(self):
        for commands, state in ((), "stopped"), (("start",), "recording"):
            host = self.host(*commands)
            recorder = self.attach(host.pid)
            self.assertIn("with its own profiler", recorder.greeting)
            host.tell("spin=50")
            self.assertIn(self.finish(recorder).metadata("tick-source"), recording.TICKS)
            self.assertEqual(self.status(host.pid)["state"], state)

    def test_capture_tells_of_this_command(self):
        pid = self.scene("nested").pid
        self.assertIn(f"gprofctl record -p {pid}", self.gprofctl("capture", pid, status=1).stderr)


tap.main()
