"""Whatever a caller or the bus does, the application lives and the next capture works."""

import collections
import os
import subprocess

import gecko
import session
import tap
from session import APP_ID, INTERFACE

MAX_CAPTURES = 16


class Misuse(session.TestCase):
    def assertWell(self, host):
        host.tell("ping")
        self.assertEqual(self.status(host.pid)["state"], "recording")
        gecko.load(self.capture(host.name))

    def test_a_thousand_captures_are_refused_at_once_past_the_limit(self):
        host = self.host("start")
        before = session.count_descriptors(host.pid)
        self.begin_gated_capture(host.name)
        flood = self.spawn(session.PROGRAMS / "flood", host.name, 1000, "('probe', @a{sv} {})", stdout=subprocess.PIPE)
        refusals = collections.Counter(flood.stdout.readline() for _ in range(1000 - (MAX_CAPTURES - 1)))
        self.assertEqual(list(refusals), [f"{INTERFACE}.Error.Limit\n"])

        self.gate.unlink()
        self.assertEqual(flood.stdout.read().split(), ["ok"] * (MAX_CAPTURES - 1))
        self.assertEqual(len(os.listdir(self.cache)), MAX_CAPTURES)
        tap.wait_until(lambda: session.count_descriptors(host.pid) <= before, "descriptors to be closed")
        self.assertWell(host)

    def test_a_caller_that_vanishes_takes_its_capture_along(self):
        host = self.host("start")
        self.begin_gated_capture(host.name).kill()
        tap.wait_until(lambda: self.status(host.pid)["captures"] == 0, "the cancellation")
        self.assertEqual(os.listdir(self.cache), [])
        self.assertWell(host)

    def refuse_descriptor(self, host, fd, words):
        self.assertRefused("Io", words, host.name, "CaptureToFd", "probe", fd, "{'blocks': <1000>}", pass_fds=[fd])
        os.close(fd)

    def test_a_pipe_that_nobody_reads_fails_in_the_end(self):
        host = self.host("start")
        reader, writer = os.pipe()
        self.refuse_descriptor(host, writer, "nothing was read from it for 10 s")
        os.close(reader)
        self.assertWell(host)

    def test_descriptors_that_cannot_be_written(self):
        host = self.host("start")
        reader, writer = os.pipe()
        self.refuse_descriptor(host, reader, "not open for writing")
        self.refuse_descriptor(host, writer, "Broken pipe")
        self.refuse_descriptor(host, os.open("/dev/full", os.O_WRONLY), "No space left")
        self.assertWell(host)

    def test_a_full_disk_leaves_nothing_behind(self):
        self.cache.mkdir(parents=True)
        small_disk = ("bwrap", "--die-with-parent", "--dev-bind", "/", "/", "--size", 1 << 20, "--tmpfs", self.cache)
        self.application("start", wrapper=small_disk)
        self.assertRefused("Io", "No space left", APP_ID, "Capture", "probe", "{'blocks': <1000>}")
        path = self.capture(APP_ID, "probe", "{'blocks': <200>}")
        self.assertEqual(os.listdir(f"/proc/{self.status(APP_ID)['pid']}/root{self.cache}"), [path.name])

    def test_wrong_types_and_absurd_sizes(self):
        host = self.host()
        for options in ("'interval': <true>", "'interval': <-5>", "'buffer-size': <uint64 1152921504606846976>",
                        "'buffer-size': <'lots'>", "'tick': <['perf']>", "'stall-dir': <'elsewhere'>"):
            self.assertRegex(self.call(host.name, "Start", f"{{{options}}}", status=1).stderr, "InvalidOption|Limit")
        self.assertEqual(self.status(host.pid)["state"], "dormant")

        host.tell("start")
        self.assertRefused("InvalidOption", "last", host.name, "Capture", "gecko", "{'last': <(1, <2>)>}")
        self.assertRefused("Limit", "24 hours", host.name, "Capture", "gecko", "{'duration': <int64 999999999999999>}")
        self.assertRefused("Limit", "64 KiB", host.name, "Capture", "x" * 100000, "{}")
        self.assertWell(host)

    def test_the_bus_may_die_during_a_capture(self):
        host = self.host("start")
        self.begin_gated_capture(host.name)
        self.daemon.kill()

        def threads():
            names = subprocess.run(f"cat /proc/{host.pid}/task/*/comm", shell=True, capture_output=True, text=True)
            return names.stdout.split()

        tap.wait_until(lambda: "gprof-gather" not in threads(), "the cancellation")
        host.tell("spin=10")
        self.assertEqual(os.listdir(self.cache), [])


class Strangers(session.TestCase):
    bus_config = "<listen>tcp:host=127.0.0.1</listen><auth>EXTERNAL</auth><auth>ANONYMOUS</auth><allow_anonymous/>"

    def test_only_our_own_user_is_served(self):
        host = self.application("start")
        self.wait_for(host.name)
        # Only root can become another user; anybody can be a caller without one.
        strangers = [((), {"DBUS_SESSION_BUS_ADDRESS": next(a for a in self.addresses if a.startswith("tcp:"))})]
        if os.geteuid() == 0:
            self.dir.chmod(0o755)
            strangers.append((("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"), None))

        for wrapper, env in strangers:
            for name in (host.name, APP_ID):
                self.command(*wrapper, *self.gdbus(name, "org.freedesktop.DBus.Peer.Ping"), env=env)
                for call in (("Stop",), ("Capture", "gecko", "{}"), ("org.freedesktop.DBus.Properties.GetAll", INTERFACE)):
                    message = self.command(*wrapper, *self.gdbus(name, *call), env=env, status=1).stderr
                    self.assertIn("AccessDenied: Only the user who runs this process", message)
        self.assertEqual(self.status(APP_ID)["state"], "recording")
        self.assertFalse(self.cache.exists())


tap.main()
