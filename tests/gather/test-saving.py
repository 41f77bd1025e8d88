"""Files that the profiler names itself: stalls, the toggle action, and the budget that they share."""

import gzip
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import gecko
import session
import tap
from session import APP_ID


class Stalls(session.TestCase):
    def test_a_stall_is_saved_and_announced(self):
        # At the usual threshold, a loaded machine could make a stall of its own first.
        host = self.host("start", env={"GPROF_STALL_DIR": self.dir / "stalls", "GPROF_STALL": "180ms"})
        expect = self.monitor(host.name)
        host.tell("spin=200")
        reason, path = host.next_capture()
        self.assertEqual(reason, "stall")
        self.assertRegex(path, r"/stalls/host-stall-.*\.json\.gz$")
        expect(f"Captured ('{path}', 'stall')")
        self.assertGreater(max(stall.end - stall.start for stall in gecko.load(path).threads[0].markers_named("Stall")), 190)

    def test_a_hang_is_saved_in_a_program_that_never_attached(self):
        env = {"GPROF_STALL_DIR": self.dir / "stalls", "GPROF_STARTUP": 1}
        self.launch(env=env).tell("hang")
        [path] = tap.wait_until(lambda: list(self.dir.glob("stalls/*.json.gz")), "the capture")
        main = gecko.load(path).threads[0]
        self.assertEqual(main.markers_named("Stall")[-1].phase, "unfinished")
        self.assertIn("spin_in_command", main.total_ms())

    def test_a_hang_right_after_a_saved_stall_is_on_disk_before_it_is_killed(self):
        host = self.host("start", env={"GPROF_STALL_DIR": self.dir / "stalls", "GPROF_STALL": "180ms"})
        host.tell("spin=200")
        host.next_capture()
        earlier = set(self.dir.glob("stalls/*.json.gz"))
        host.tell("hang")

        # On a busy machine the first stall lasts over a second too, and so has a second file.
        def has_the_hang(path):
            stall = gecko.load(path).threads[0].markers_named("Stall")[-1]
            return stall.start > first_start and stall.end - stall.start > 900

        first_start = max(stall.start for path in earlier for stall in gecko.load(path).threads[0].markers_named("Stall"))
        path = tap.wait_until(lambda: next(filter(has_the_hang, self.dir.glob("stalls/*.json.gz")), None), "the capture")
        host.process.kill()

        # How much of the hang the file holds tells when it was taken, however long writing it took.
        hang = gecko.load(path).threads[0].markers_named("Stall")[-1]
        self.assertEqual(hang.phase, "unfinished")
        self.assertLess(gecko.load(path).end - hang.start, 2000, hang)

    def test_a_saved_stall_claims_no_selection(self):
        host = self.host("start", env={"GPROF_STALL_DIR": self.dir / "stalls", "GPROF_STALL": "1s"})
        # Longer than what a file holds before its stall.
        time.sleep(3.5)
        host.tell("hang")
        [path] = tap.wait_until(lambda: list(self.dir.glob("stalls/*.json.gz")), "the capture")
        profile = gecko.load(path)
        self.assertAlmostEqual(profile.threads[0].markers_named("Stall")[-1].start - profile.start, 3000, delta=1)
        self.assertNotIn("--range", self.gprofctl("report", path).stdout)
        self.assertIsNone(json.loads(self.gprofctl("report", "--json", path).stdout)["selection"])
        chosen = self.gprofctl("report", "--json", "--thread", "main", path).stdout
        self.assertEqual(json.loads(chosen)["selection"], "--thread main")

    def test_saving_loads_no_gio_module_into_the_host(self):
        host = self.host("start", env={"GPROF_STALL_DIR": self.dir / "stalls", "GIO_USE_VFS": None})
        host.tell("spin=200")
        host.next_capture()
        self.capture(host.name)
        self.assertNotIn("/gio/modules/", Path(f"/proc/{host.pid}/maps").read_text())

    def test_a_folder_that_cannot_be_made_is_logged(self):
        host = self.host("start", env={"GPROF_STALL_DIR": self.dir / "bus.conf/stalls"}, stderr=subprocess.PIPE)
        host.tell("spin=200")
        host.tell("ping")
        self.call(host.name, "Stop")
        self.assertRegex(host.process.stderr.readline(), "not saved: .*bus.conf/stalls: Not a directory")
        host.tell("ping")


class StallFiles(session.TestCase):
    """gprof-collect writes them."""

    def start(self, *commands, env={}, **options):
        return self.host("watch-children", *commands, "start", env={"GPROF_STALL_DIR": "stalls", "GPROF_STALL": "180ms", **env}, **options)

    def save(self, host):
        host.tell("spin=200")
        path = Path(host.next_capture()[1])
        profile = gecko.load(path)
        self.assertIn("spin_in_command", profile.threads[0].total_ms())
        host.tell("expect-no-child")
        return profile, gzip.decompress(path.read_bytes()).decode()

    def test_they_have_lines_and_leave_nothing_in_the_host(self):
        host = self.start()
        descriptors = session.count_descriptors(host.pid, "socket:")
        profile, text = self.save(host)
        self.assertIn("tests/gather/host.c", text)
        self.assertIn("watch-children", profile.processes[0].command_line)
        self.assertNotIn("no-source-lines", text)
        self.assertEqual(session.list_loaded_on_demand(host.pid), set())
        # On a busy machine the stall has a second file, which may be on its way.
        tap.wait_until(lambda: session.count_descriptors(host.pid, "socket:") == descriptors, "its sockets to be closed")

    def test_a_host_that_would_adopt_the_program_writes_them_without_lines(self):
        profile, text = self.save(self.start("adopt-orphans"))
        self.assertNotIn("tests/gather/host.c", text)
        self.assertIn("no-source-lines", [note.key for note in profile.notes_of("warning")])

    def test_a_missing_or_broken_program_loses_no_file(self):
        env = self.copy_libraries()
        for script in None, "#!/bin/sh\nexit 1\n":
            if script is not None:
                (self.dir / "lib/gprof-collect").write_text(script)
                (self.dir / "lib/gprof-collect").chmod(0o755)
            self.assertIn("no-source-lines", self.save(self.start(env=env))[1])

    def test_deleted_files_keep_their_names(self):
        glib = Path(self.command("pkg-config", "--variable=libdir", "glib-2.0").stdout.strip(), "libglib-2.0.so.0")
        copies = [shutil.copy(path, self.dir) for path in (session.PROGRAMS / "host", glib)]
        folders = f"{self.dir}:{tap.BUILD_DIR}/gather:{tap.BUILD_DIR}/libgprof/recorder"
        host = self.start(program=copies[0], env={"LD_LIBRARY_PATH": folders})
        for path in copies:
            os.unlink(path)
        profile, text = self.save(host)
        self.assertIn("tests/gather/host.c", text)
        self.assertIn("g_main_context_iteration", profile.threads[0].total_ms())

    def test_the_property_or_the_variable_redacts_them(self):
        for host in self.start("redact-stalls"), self.start(env={"GPROF_STALL_REDACT": 1}):
            profile, text = self.save(host)
            self.assertEqual(profile.metadata("redacted"), "true")
            self.assertNotIn("watch-children", text)


class Action(session.TestCase):
    def toggle(self):
        self.command("gapplication", "action", APP_ID, "gprof-record")

    def record(self, host):
        self.toggle()
        self.assertEqual(self.status(APP_ID)["state"], "recording")
        host.tell("spin=100")
        self.toggle()
        reason, path = host.next_capture()
        self.assertEqual(reason, "action")
        self.assertRegex(path, rf"^{self.cache}/.*\.json\.gz$")
        profile = gecko.load(path)
        self.assertIn("spin_in_command", profile.threads[0].total_ms())
        return profile

    def test_the_toggle_records_and_saves_a_redacted_profile(self):
        host = self.application()
        self.assertEqual(self.record(host).processes[0].command_line, "")
        self.assertEqual(self.status(APP_ID)["state"], "stopped")

    def test_the_application_may_reveal_more_and_keeps_its_own_recording(self):
        host = self.application("reveal", "start")
        self.assertIn("reveal", self.record(host).processes[0].command_line)
        self.assertEqual(self.status(APP_ID)["state"], "recording")


class Budget(session.TestCase):
    def test_only_the_oldest_of_our_own_files_are_deleted(self):
        host = self.host("start")
        oldest, renamed, large = (self.capture(host.name, "probe") for _ in range(3))
        foreign = [
            renamed.rename(self.cache / f"keep-{renamed.name}"),
            shutil.copy2(oldest, self.cache / "host-request-20200101-000000-000000-0123abcd.probe"),
        ]

        os.truncate(large, 256 << 20)
        newest = self.capture(host.name, "probe")
        self.assertCountEqual(self.cache.iterdir(), [newest, *foreign])

        # The end of a paused recording has no frames to name, which keeps these quick.
        self.call(host.name, "Pause")
        for _ in range(7):
            self.command(session.PROGRAMS / "flood", host.name, 15, "('probe', {'last': <1>})")
        self.assertEqual(len(os.listdir(self.cache)), 100 + len(foreign))
        self.assertEqual([path.exists() for path in (newest, *foreign)], [False, True, True])


tap.main()
