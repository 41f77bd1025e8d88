"""Whole programs that use markers: their builds, their files, and what the viewer shows of them."""

import shlex
import signal
import subprocess

import profiler_cli
import recording
import session
import tap

PROGRAMS = tap.BUILD_DIR / "tests/recorder"


class Macros(recording.TestCase):
    def compile(self, *words):
        folders = ("", "libgprof", "libgprof/recorder/public", "gather", "gather/app", "gather/capture",
                   "gather/report", "gather/export", "gather/profile")
        glib = shlex.split(self.command("pkg-config", "--cflags", "--libs", "gio-2.0").stdout)
        compiler, *options = words
        self.command(
            compiler, "-Wall", "-Wextra", "-Werror", "-Wno-attributes", *(f"-I{tap.SOURCE_DIR / folder}" for folder in folders),
            "-o", "program", *options, *glib,
        )

    def test_disabled_macros_need_no_library(self):
        source = tap.SOURCE_DIR / "tests/recorder/every-macro.c"
        for compiler, language in ("gcc", "c"), ("clang", "c"), ("g++", "c++"):
            self.compile(compiler, "-DGPROF_DISABLE", "-O0", "-x", language, source)
            self.assertNotIn("gprof", self.command("nm", "--undefined-only", "program").stdout)
            self.assertEqual(self.command("./program").stdout, "0\n")

    def test_the_header_works_from_cxx(self):
        source, libdir = tap.SOURCE_DIR / "tests/recorder/every-macro.c", tap.BUILD_DIR / "gather"
        self.compile("g++", "-O2", "-x", "c++", source, f"-L{libdir}", f"-Wl,-rpath,{libdir}", "-lgprof-1")
        thread = recording.main_thread(self.record("./program"))
        self.assertEqual([marker.phase for marker in thread.markers_named("scope")], ["interval"])

    def test_awkward_values_leave_a_valid_profile(self):
        profile = self.record(PROGRAMS / "every-macro")
        names = {marker.name for marker in recording.main_thread(profile).markers}
        self.assertEqual(profile.result.stdout, "1\n")
        self.assertLessEqual({"[unnamed]", "x" * 256 + "…", "cut \ufffd\ufffd", '\x01</script>"\n'}, names)
        self.assertEqual(recording.losses(profile)["not-finite"], 5)

    def test_the_viewer_shows_payloads_stacks_and_counters(self):
        viewer = profiler_cli.Viewer(self, self.record(PROGRAMS / "every-macro").path)
        markers = {marker["name"]: marker for marker in viewer.markers("t-0")}
        read = viewer.marker_info(markers["read"])
        self.assertEqual({field["key"]: field["value"] for field in read["fields"]}, {"file": "/etc/hosts", "size": 4096})
        self.assertEqual([frame["name"] for frame in read["stack"]["frames"][:3]], ["read_file", "all", "main"])
        self.assertEqual(viewer.marker_info(markers["text"])["fields"][0]["value"], "7 apples")
        self.assertGreaterEqual(markers["run"]["duration"], 120)
        self.assertLessEqual({"items", "Resident memory", "CPU use"}, {counter["name"] for counter in viewer.counters()})

    def test_a_wrong_variable_is_named_in_the_profile(self):
        env = {"GPROF_STARTUP": 1, "GPROF_SHUTDOWN": "out.txt", "GPROF_INTERVAL": "fast"}
        self.command(PROGRAMS / "every-macro", env=env)
        self.assertIn("GPROF_INTERVAL=fast was ignored", (self.dir / "out.txt").read_text())


class Controls(recording.TestCase):
    def test_a_wrong_variable_is_named_after_a_later_start(self):
        self.command(PROGRAMS / "controls", env={"GPROF_SHUTDOWN": "out.txt", "GPROF_INTERVAL": "fast"})
        self.assertIn("GPROF_INTERVAL=fast was ignored", (self.dir / "out.txt").read_text())

    def test_clearing_in_a_pause_leaves_no_warning(self):
        self.assertEqual(self.command(PROGRAMS / "controls", "cleared-in-a-pause").stdout, "0\n")

    def test_exit_from_a_handler_that_interrupts_the_recorder_does_not_hang(self):
        host = self.spawn(PROGRAMS / "controls", "interrupted", stderr=subprocess.PIPE, env={"GPROF_SHUTDOWN": "out-%p.txt"})
        self.assertIn("a signal handler interrupted the profiler", host.communicate(timeout=tap.TIMEOUT)[1])
        self.assertEqual(host.returncode, signal.SIGUSR1)


class MemoryReport(session.TestCase):
    def test_the_total_is_what_the_kernel_sees(self):
        for n_markers in 20000, 2000000:
            host = self.spawn(PROGRAMS / "memory-host", n_markers, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              env={"MALLOC_PERTURB_": None})
            self.wait_for(f"{session.INTERFACE}.p{host.pid}")
            grown, reported = map(int, host.communicate("\n")[0].split())
            print(f"# {n_markers} markers: grew by {grown}, reported {reported}")
            self.assertAlmostEqual(reported, grown, delta=grown / 10)


class BesideGtk(recording.TestCase):
    def test_little_is_held_besides_the_ring(self):
        profile = self.record("gtk4-demo", "--run=fishbowl", "--autoquit", env=self.display(), options=["--no-children"])
        parts = {note.key: note.bytes for note in profile.notes_of("memory")}
        beside = sum(size for path, size in parts.items() if path not in ("ring/used", "ring/reserved"))
        print(f"# {parts}")
        self.assertGreater(parts["rule-cache"], 100000)
        self.assertLess(beside, 4 << 20)


tap.main()
