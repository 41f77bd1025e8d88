"""Records real programs with gprofctl."""

import functools
import os
import subprocess

import gecko
import tap

PRELOAD = tap.preloadable(tap.BUILD_DIR / "gather/libgprof-1/libgprof-preload.so")

# Asks the kernel itself, so that a bug of ours cannot take the perf cases away.
_PERF_IS_ALLOWED = subprocess.run([tap.BUILD_DIR / "tests/support/probe-perf"]).returncode == 0
TICKS = ("perf", "timer") if _PERF_IS_ALLOWED else ("timer",)

AS_USER = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups") if os.geteuid() == 0 else ()


def install(case, folder=None):
    """Installs this build in FOLDER or CASE's own, once, and returns the prefix."""
    root = (folder or case.dir) / "installed"
    if not root.exists():
        case.command("meson", "install", "-C", tap.BUILD_DIR, "--no-rebuild", "--quiet", "--destdir", root)
    return next(root.glob("**/bin/gprofctl")).parents[1]


def with_each_tick(test):
    """Runs a test method once for each tick source, whose name it gets as its argument."""

    @functools.wraps(test)
    def run(self):
        for tick in TICKS:
            with self.subTest(tick=tick):
                test(self, tick)

    return run


class TestCase(tap.TestCase):
    def record(self, *argv, tick=None, options=(), gprofctl=(tap.GPROFCTL,), **more):
        """Returns ARGV's validated profile, with the finished command as `result` and the file as `path`."""
        path = self.dir / "recorded.json"
        path.unlink(missing_ok=True)
        options = [*options, *(["--tick", tick] if tick else [])]
        result = self.command(*gprofctl, "record", "--quiet", "-o", path, *options, "--", *argv, **more)
        profile = gecko.load(path)
        profile.result, profile.path = result, path
        if tick:
            self.assertEqual(profile.metadata("tick-source"), tick)
        return profile

    def unprivileged_gprofctl(self):
        """A value for record's GPROFCTL. It is installed in self.dir, as the build folder may be closed to others."""
        self.dir.chmod(0o777)
        # meson's library path would lead it back to the build.
        return (*AS_USER, "env", "--unset=LD_LIBRARY_PATH", f"HOME={self.dir}", install(self) / "bin/gprofctl")

    def display(self):
        """Starts Xvfb, and returns the ENV for a GTK program on it."""
        server = self.spawn(
            "Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1024x768x24",
            stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
        )
        self.addCleanup(server.wait)
        self.addCleanup(server.terminate)
        return {
            "DISPLAY": ":" + server.stdout.readline().strip(),
            "WAYLAND_DISPLAY": None,
            "G_DEBUG": None,
            "GSK_RENDERER": "cairo",
            "GTK_A11Y": "none",
            "NO_AT_BRIDGE": "1",
        }


def main_thread(profile, process=0):
    return next(thread for thread in profile.processes[process].threads if thread.is_main)


def losses(profile):
    """The count for each cause."""
    counts = {}
    for note in profile.notes:
        if note.kind.startswith("lost"):
            counts[note.key] = counts.get(note.key, 0) + note.count
    return counts
