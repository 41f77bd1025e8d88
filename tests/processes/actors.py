"""Runs programs/actor.c, and compares profiles with what it reported."""

import collections
import contextlib
import os
import shlex
import signal
import subprocess

import recording
import tap

SOURCES = tap.SOURCE_DIR / "tests/processes/programs"
PROGRAMS = tap.BUILD_DIR / "tests/processes"
PLAIN, GIO, LINKED = (PROGRAMS / name for name in ("actor", "actor-gio", "actor-linked"))

Report = collections.namedtuple("Report", "pid cpu_ms")


def words(script):
    """Splits SCRIPT, in which PLAIN, GIO and LINKED stand for the builds of the actor."""
    return [{"PLAIN": PLAIN, "GIO": GIO, "LINKED": LINKED}.get(word, word) for word in shlex.split(script)]


def preloaded(**more):
    """The ENV that preloads us without gprofctl."""
    others = os.environ.get("LD_PRELOAD", "")
    return {
        "LD_PRELOAD": f"{others}:{recording.PRELOAD}".lstrip(":"),
        "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
        "GPROF_STARTUP": 1,
        **more,
    }


def cpu_ms(process):
    return sum(thread.cpu_ms for thread in process.threads if thread.is_main)


def burnt_ms(process):
    return sum(thread.total_ms("running")["burn"] for thread in process.threads)


class TestCase(recording.TestCase):
    def act(self, script, **more):
        return self.command(*words(script), **more)

    def record_script(self, script, **more):
        return self.record(*words(script), **more)

    def forget_reports(self):
        for path in self.dir.iterdir():
            if path.is_file():
                path.unlink()

    def report(self, name):
        tap.wait_until((self.dir / name).exists, f"the report {name}")
        pid, milliseconds = (self.dir / name).read_text().split()
        return Report(int(pid), float(milliseconds))

    @contextlib.contextmanager
    def killing(self, *names):
        """Afterwards kills the actors that made these reports, which must be ones that never end."""
        try:
            yield
        finally:
            for name in names:
                if (self.dir / name).exists():
                    os.kill(self.report(name).pid, signal.SIGKILL)

    def process(self, profile, name):
        """The only process that made the report NAME."""
        found = [process for process in profile.processes if process.pid == self.report(name).pid]
        self.assertEqual(len(found), 1, f"{name} in {[process.command_line for process in profile.processes]}")
        return found[0]

    def assertSampled(self, profile, name):
        """The process's time is that of its own clock, and has the right function's name."""
        process, own = self.process(profile, name), self.report(name).cpu_ms
        self.assertAlmostEqual(cpu_ms(process), own, delta=0.15 * own, msg=name)
        self.assertGreater(burnt_ms(process), own / 3, name)
        return process

    def compile(self, output, *arguments):
        """Builds what the project's own flags, such as a sanitizer's, would get in the way of."""
        self.command("cc", "-D_GNU_SOURCE", "-I", tap.SOURCE_DIR, "-o", output, *arguments)
        return self.dir / output

    def compile_actor(self, output, *flags):
        return self.compile(output, SOURCES / "actor.c", SOURCES / "actor-plain.c", *flags)

    def bus(self):
        """Starts a session bus, and returns the ENV for it."""
        daemon = self.spawn(
            "dbus-daemon", "--session", f"--address=unix:path={self.dir}/bus", "--print-address",
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
        )
        return {"DBUS_SESSION_BUS_ADDRESS": daemon.stdout.readline().strip()}
