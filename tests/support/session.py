"""A private session bus for each case, and programs on it."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import tap

PROGRAMS = tap.BUILD_DIR / "tests/gather"
INTERFACE = "org.libgprof.Profiler1"
OBJECT = "/org/libgprof/Profiler1"
APP_ID = "org.example.Host"

CONFIG = """<busconfig>
  <type>session</type>
  <listen>unix:path={folder}/bus</listen>
  <servicedir>{folder}</servicedir>
  <limit name="max_replies_per_connection">50000</limit>
  <policy context="default">
    <allow user="*"/><allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/>
  </policy>
  {extra}
</busconfig>"""


class Host:
    """A running host.c."""

    def __init__(self, process):
        self.process = process
        self.pid = process.pid
        self.name = f"{INTERFACE}.p{self.pid}"
        self.captures = []

    def _read(self):
        line = self.process.stdout.readline().rstrip("\n")
        if line.startswith("captured "):
            self.captures.append(tuple(line.split(" ", 2)[1:]))
        elif line != "ok":
            raise AssertionError(f"the host said {line!r}, and its status is {self.process.poll()}")
        return line

    def tell(self, command):
        print(command, file=self.process.stdin, flush=True)
        while self._read() != "ok":
            pass

    def next_capture(self):
        """The reason and the path from the next ::captured."""
        tap.wait_until(lambda: self.tell("ping") or self.captures, "::captured")
        return self.captures.pop(0)


class TestCase(tap.TestCase):
    bus_config = ""

    def setUp(self):
        super().setUp()
        self.cache = self.dir / "cache/libgprof"
        self.gate = self.dir / "gate"
        self.env = {
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.dir}/bus",
            "XDG_CACHE_HOME": self.cache.parent,
            "GPROF_EXPORTER_PATH": f"{PROGRAMS}/plugins:{self.dir}",
        }
        (self.dir / "bus.conf").write_text(CONFIG.format(folder=self.dir, extra=self.bus_config))
        self.daemon = self.spawn(
            "dbus-daemon", "--config-file=bus.conf", "--print-address", stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
        )
        self.addresses = self.daemon.stdout.readline().strip().split(";")

    def _options(self, env, options):
        return super()._options({**self.env, **(env or {})}, options)

    def launch(self, *commands, wrapper=(), program=PROGRAMS / "host", **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        host = Host(self.spawn(*wrapper, program, *commands, **pipes, **options))
        host.tell("ping")
        return host

    def host(self, *commands, **options):
        """An attached program that has reached the bus."""
        host = self.launch("attach", *commands, **options)
        self.wait_for(host.name)
        return host

    def application(self, *commands, **options):
        host = self.launch(f"app={APP_ID}", "attach", "register", *commands, **options)
        self.wait_for(APP_ID)
        return host

    def copy_libraries(self):
        """Copies libgprof to the folder lib, without gprof-collect, and returns variables that make a host load that."""
        shutil.copytree(tap.BUILD_DIR / "gather/libgprof-1", self.dir / "lib/libgprof-1")
        for path in "gather/libgprof-1.so.0", "libgprof/recorder/libgprof-recorder.so":
            shutil.copy(tap.BUILD_DIR / path, self.dir / "lib")
        return {"LD_LIBRARY_PATH": self.dir / "lib"}

    def wait_for(self, name):
        tap.wait_until(lambda: self.call(name, "GetStatus", status=None).returncode == 0, name)

    @staticmethod
    def gdbus(name, method, *arguments):
        member = method if "." in method else f"{INTERFACE}.{method}"
        return ["gdbus", "call", "-e", "-t", tap.TIMEOUT, "-d", name, "-o", OBJECT, "-m", member, *arguments]

    def call(self, *arguments, **options):
        return self.command(*self.gdbus(*arguments), **options)

    def capture(self, name, exporter="gecko", options="{}"):
        """Returns the new file's path."""
        return self.dir / self.call(name, "Capture", exporter, options).stdout.split("'")[1]

    def assertRefused(self, error, words, *arguments, **options):
        message = self.call(*arguments, status=1, **options).stderr
        self.assertIn(f".Error.{error}:", message)
        self.assertIn(words, message)

    def status(self, target):
        return json.loads(self.gprofctl("status", "--json", target).stdout)

    def begin_gated_capture(self, name):
        """Returns the caller, once the exporter waits for self.gate to be deleted."""
        caller = self.spawn(*self.gdbus(name, "Capture", "probe", f"{{'gate': <'{self.gate}'>}}"), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        tap.wait_until(self.gate.exists, "the exporter")
        return caller

    def monitor(self, name):
        """Returns a function that waits for a signal with the given words, and returns all so far."""
        log = self.dir / f"signals-{name}"
        with log.open("w") as file:
            self.spawn("gdbus", "monitor", "-e", "-d", name, stdout=file)

        def expect(words):
            tap.wait_until(lambda: words in log.read_text(), words)
            return log.read_text()

        expect("is owned by")
        return expect


def count_descriptors(pid, kind=None):
    paths = list(Path(f"/proc/{pid}/fd").iterdir())
    return len(paths) if kind is None else sum(kind in os.path.realpath(path) for path in paths)


def list_loaded_on_demand(pid):
    """Which of the exporters, the symbol reader and its libraries are mapped."""
    pattern = r"/(libdw|libelf|libgprof-symbols)[-.]|/(?:exporters|plugins)/(?:.*/)?(\w+)\.so"
    return {"".join(names) for names in re.findall(pattern, Path(f"/proc/{pid}/maps").read_text())}
