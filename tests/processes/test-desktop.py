"""On a desktop, where GIO has modules and a session bus, our programs behave as they do anywhere."""

import glob
import os
import signal

import actors
import gecko
import tap
from actors import words

MEDDLER = {"GPROF_EXPORTER_PATH": actors.PROGRAMS}
WITH_MEDDLER = ["record", "-q", "-e", "probe", "-o", "probe.txt"]
DESCRIBE = "PLAIN clearenv exec [ PLAIN describe ]"


class Gvfs(actors.TestCase):
    def setUp(self):
        super().setUp()
        self.assertTrue(glob.glob("/usr/lib/*/gio/modules/libgvfsdbus.so"), "gvfs is not installed")
        self.env = {**self.bus(), "GIO_USE_VFS": None, "XDG_RUNTIME_DIR": self.dir, "GVFS_DISABLE_FUSE": 1}

    def has_started_gvfs(self):
        bus = "org.freedesktop.DBus"
        call = ["gdbus", "call", "-e", "-d", bus, "-o", "/", "-m", f"{bus}.NameHasOwner", "org.gtk.vfs.Daemon"]
        return "true" in self.command(*call, env=self.env).stdout

    def test_record_ends_with_its_command_and_passes_on_what_it_got(self):
        self.record_script("PLAIN hang", options=["--duration", "100ms"], env=self.env)
        self.assertEqual(self.record_script(DESCRIBE, env=self.env).result.stdout, self.act(DESCRIBE).stdout)

    def test_local_files_start_no_daemon(self):
        path = self.record_script("PLAIN burn=20", env=self.env).path
        for command in ["report", path], ["convert", path, "-o", "p.html"], ["diff", path, path]:
            self.gprofctl(*command, env=self.env)
        self.gprofctl("doctor", env=self.env, status=None)
        self.act("PLAIN burn=20", env={**self.env, **actors.preloaded(GPROF_SHUTDOWN="shutdown.json")})
        gecko.load(self.dir / "shutdown.json")
        self.assertFalse(self.has_started_gvfs())

        self.command("gio", "info", path, env=self.env)
        self.assertTrue(self.has_started_gvfs())


class Modules(actors.TestCase):
    def test_the_command_inherits_nothing_from_a_module(self):
        extra = self.enterContext(open(os.devnull))
        given = {"preexec_fn": lambda: signal.signal(signal.SIGTTOU, signal.SIG_IGN), "pass_fds": [extra.fileno()]}
        for options in {}, given:
            recorded = self.gprofctl(*WITH_MEDDLER, "--", *words(DESCRIBE), env=MEDDLER, **options)
            self.assertEqual(recorded.stdout, self.act(DESCRIBE, **options).stdout)
        self.gprofctl(*WITH_MEDDLER, "--", "printenv", "MEDDLED", env=MEDDLER, status=1)

    def test_a_modules_thread_takes_no_signal_away(self):
        script = words("PLAIN report=main hang")
        self.gprofctl(*WITH_MEDDLER, "--duration", "100ms", "--", *script, env=MEDDLER)

        self.forget_reports()
        process = self.spawn(tap.GPROFCTL, *WITH_MEDDLER, "--", *script, env=MEDDLER)
        self.report("main")
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(tap.TIMEOUT), 128 + signal.SIGTERM)
        self.assertIn("milliseconds=", (self.dir / "probe.txt").read_text())


class Waiting(actors.TestCase):
    def start(self, *arguments, **options):
        """Returns gprofctl, and a function that waits for words on its standard error."""
        log = self.enterContext((self.dir / "log").open("w"))
        process = self.spawn(tap.GPROFCTL, "record", "-q", "-o", "p.json", *arguments, stderr=log, **options)
        return process, lambda text: tap.wait_until(lambda: text in (self.dir / "log").read_text(), text)

    def test_a_command_that_ignores_sigterm_is_named(self):
        process, expect = self.start(
            "--duration", "500ms", "--", *words("PLAIN report=main await=end exit=5"),
            preexec_fn=lambda: signal.signal(signal.SIGTERM, signal.SIG_IGN),
        )
        expect(f"Waiting for actor, which has not ended after SIGTERM. “kill -KILL {self.report('main').pid}”")
        gecko.load(self.dir / "p.json")
        (self.dir / "end").touch()
        self.assertEqual(process.wait(tap.TIMEOUT), 5)

    def test_waiting_for_a_frame_is_explained(self):
        process, expect = self.start("--until", "first-frame", "--", *words("PLAIN await=end"))
        expect("Still waiting for the first frame of actor. Only frames of GTK")
        (self.dir / "end").touch()
        self.assertEqual(process.wait(tap.TIMEOUT), 0)


tap.main()
