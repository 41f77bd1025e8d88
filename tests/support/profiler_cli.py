"""Loads a file into the Firefox Profiler's own command, and asks it questions.

    viewer = profiler_cli.Viewer(self, path)      # in a tap.TestCase; it stops when the case ends
    viewer.ask("thread", "info", "--thread", "t-0")["sampleCount"]
    viewer.processes(), viewer.self_samples("t-0"), viewer.markers("t-0"), viewer.counters()
"""

import collections
import functools
import json
import socket
import subprocess
import tempfile
from pathlib import Path

import tap


@functools.cache
def _programs():
    script = tap.SOURCE_DIR / "build-aux/install-consumers"
    return Path(subprocess.run([script], stdout=subprocess.PIPE, text=True, check=True).stdout.strip()) / "bin"


class Viewer:
    def __init__(self, case, path):
        # The folder holds a socket, whose path must be short.
        sessions = case.enterContext(tempfile.TemporaryDirectory(dir="/tmp"))
        # Should it ask for symbols after all, it finds a port of ours that refuses.
        closed_port = case.enterContext(socket.socket())
        closed_port.bind(("127.0.0.1", 0))
        self._case = case
        self._env = {"PROFILER_CLI_SESSION_DIR": sessions, "PROFILER_CLI_NO_SYMBOLICATE": 1}
        self._program = _programs() / "node", _programs() / "profiler-cli"
        # Its "load" gives this daemon half a second to start, and leaves it behind when that is not enough.
        daemon = case.spawn(*self._program, "--daemon", case.dir / path, "--session", "test",
                            "--symbol-server", f"http://127.0.0.1:{closed_port.getsockname()[1]}", env=self._env)
        tap.wait_until(lambda: daemon.poll() is not None or (Path(sessions) / "test.json").exists(), "the viewer")
        while "loading" in (result := self._run("status", status=None)).stderr.lower() and result.returncode:
            case.assertIsNone(daemon.poll())
        case.assertEqual(result.returncode, 0, result.stderr)

    def _run(self, *words, status=0):
        return self._case.command(*self._program, *words, "--session", "test", env=self._env, status=status)

    def ask(self, *words):
        return json.loads(self._run(*words, "--json").stdout)

    def processes(self):
        """Each has pid, name, cpuMs and threads, which have threadHandle, name, tid and cpuMs."""
        return self.ask("profile", "info", "--all")["processes"]

    def self_samples(self, thread):
        """Weights of the hottest leaves by "library!function", idle time included."""
        weights = collections.Counter()
        for row in self.ask("thread", "samples", "--thread", thread, "--include-idle")["topFunctionsBySelf"]:
            weights[row["name"]] += row["selfSamples"]
        return +weights

    def markers(self, thread):
        """Each has name, start and handle, and duration if it is an interval."""
        return self.ask("thread", "markers", "--thread", thread, "--list")["flatMarkers"]

    def marker_info(self, marker):
        return self.ask("marker", "info", marker["handle"])

    def counters(self):
        """Each has name, pid and graph, its levels at 50 evenly spread times."""
        return self.ask("counter", "list")["counters"]
