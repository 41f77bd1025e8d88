"""Programs that know nothing of libgprof behave the same when it samples them ten times as often as usual."""

import re
from pathlib import Path

import recording
import tap

HERE = Path(__file__).resolve().parent
GIT_SCRIPT = """
rm -rf repo && git init -q repo && cd repo && cp -r "$0" . && git add . && git commit -qm first &&
git gc -q --aggressive && git grep --threads 4 -c include && git fsck && git log --stat
"""
GIT_ENV = {
    "GIT_CONFIG_GLOBAL": "/dev/null",
    "GIT_CONFIG_NOSYSTEM": 1,
    **{f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER")
       for key, value in {"NAME": "test", "EMAIL": "test@example.org", "DATE": "2000-01-01T00:00Z"}.items()},
}
SHELL_WORK = 'i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; id -u; cat /proc/self/uid_map; exit 7'


def running_ms(profile, *names):
    """The CPU time of the samples that have all NAMES on their stack."""
    return sum(sample.ms for thread in profile.threads for sample in thread.samples
               if sample.state == "running" and set(names) <= set(sample.stack))


def own_messages(result):
    """Standard error without gprofctl's lines, and without the pid and the time in GLib's."""
    return re.sub(r"(?m)^gprofctl: .*\n|:\d+\)|\d\d:\d\d:\d\d\.\d+", "", result.stderr)


def process_names(profile):
    return [process.name for process in profile.processes]


class Programs(recording.TestCase):
    def compare(self, *argv, status=0, env=None):
        """Yields a profile from each tick source, of a run whose output and status were the usual ones."""
        env = {"G_DEBUG": None, "HOME": self.dir, **(env or {})}
        plain = self.command(*argv, status=status, env=env)
        for tick in recording.TICKS:
            profile = self.record(*argv, tick=tick, options=["--interval", "100us"], status=status, env=env)
            self.assertEqual(profile.result.stdout, plain.stdout, tick)
            self.assertEqual(own_messages(profile.result), own_messages(plain), tick)
            self.assertNotIn("damaged", recording.losses(profile), tick)
            self.assertGreater(running_ms(profile), 0, tick)
            yield profile

    def assertMostStacksAreWhole(self, profile):
        self.assertLess(running_ms(profile, "[incomplete]"), running_ms(profile) / 10)

    def test_gtk4_widget_factory(self):
        env = {**self.display(), "GTK_DEBUG_AUTO_QUIT": 1, "GSETTINGS_BACKEND": "memory", "GTK_MEDIA": "none"}
        for profile in self.compare("gtk4-widget-factory", env=env):
            self.assertMostStacksAreWhole(profile)
            self.assertGreater(running_ms(profile, "g_application_run", "g_signal_emit"), running_ms(profile) / 10)
            # It takes about 10 ms, which timer ticks can miss.
            if profile.metadata("tick-source") == "perf":
                self.assertGreater(running_ms(profile, "g_application_run", "gtk_builder_extend_with_template"), 0)

    def test_gjs(self):
        for profile in self.compare("gjs", HERE / "loop.js"):
            self.assertEqual(process_names(profile), ["loop.js", "echo"])
            self.assertGreater(running_ms(profile, "g_main_loop_run"), 0)

    def test_pygobject(self):
        for profile in self.compare("/usr/bin/python3", HERE / "loop.py"):
            self.assertMostStacksAreWhole(profile)
            self.assertGreater(running_ms(profile, "g_main_loop_run", "_PyEval_EvalFrameDefault"), 0)
            stalls = recording.main_thread(profile).markers_named("Stall")
            self.assertTrue([stall for stall in stalls if stall.end - stall.start >= 199], stalls)

    def test_git(self):
        for profile in self.compare("sh", "-c", GIT_SCRIPT, tap.SOURCE_DIR / "libgprof", env=GIT_ENV):
            self.assertMostStacksAreWhole(profile)
            self.assertTrue([process for process in profile.processes if "pack-objects" in process.command_line])

    def test_cpp_exceptions(self):
        self.command("g++", "-O1", "-pthread", "-o", "throws", HERE / "throws.cc")
        for profile in self.compare("./throws", status=3):
            self.assertMostStacksAreWhole(profile)
            for thread in profile.threads:
                self.assertTrue([sample for sample in thread.samples if "_Unwind_RaiseException" in sample.stack
                                 and any("throw_many" in name for name in sample.stack)])

    def test_go_with_cgo(self):
        env = {"GOCACHE": tap.BUILD_DIR / "tests/programs/go-cache", "GOPATH": self.dir, "GOPROXY": "off",
               "CGO_ENABLED": 1}
        self.command("go", "build", "-o", "cgo", HERE / "cgo.go", env=env)
        for profile in self.compare("./cgo"):
            # Go's runtime takes our signal for its own use, so its time is counted but has no stacks.
            self.assertIn("SIGURG", " ".join(note.text for note in profile.notes_of("warning")))
            self.assertGreater(sum(thread.self_ms("running")[None] for thread in profile.threads), running_ms(profile) / 2)

    def test_bwrap(self):
        sandbox = ("bwrap", "--unshare-all", "--uid", "12", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev")
        for profile in self.compare(*sandbox, "sh", "-c", SHELL_WORK, status=7):
            self.assertIn("bwrap", process_names(profile))

    def test_unshare(self):
        for profile in self.compare("unshare", "-r", "sh", "-c", SHELL_WORK, status=7):
            self.assertIn("cat", process_names(profile))


tap.main()
