"""The D-Bus interface, as plain gdbus sees it."""

import socket
import stat
import subprocess
from xml.etree import ElementTree

import gecko
import session
import tap
from session import APP_ID, INTERFACE, OBJECT


def warnings(profile):
    return [note.key for note in profile.notes_of("warning")]


class Control(session.TestCase):
    def test_state_follows_the_calls_and_is_announced(self):
        host = self.host()
        expect = self.monitor(host.name)
        get = ("org.freedesktop.DBus.Properties.Get", INTERFACE, "State")
        self.assertIn("dormant", self.call(host.name, *get).stdout)
        self.assertRefused("NotStarted", "start", host.name, "Capture", "gecko", "{}")

        host.tell("start")
        expect("{'State': <'recording'>}")
        for call, state in [("Pause", "paused"), ("Resume", "recording"), ("Stop", "stopped")]:
            self.call(host.name, call)
            self.assertIn(state, self.call(host.name, *get).stdout)
        self.assertEqual(expect("stopped").count("PropertiesChanged"), 4)
        gecko.load(self.capture(host.name))

    def test_start_takes_options(self):
        host = self.host()
        self.call(host.name, "Start", "{'interval': <'2ms'>, 'buffer-size': <'1M'>, 'stall': <70000>, 'tick': <'timer'>}")
        status = self.status(host.pid)
        self.assertEqual(
            [status[key] for key in ("state", "interval", "buffer-size", "stall", "tick-source")],
            ["recording", 2000, 1 << 20, 70000, "timer"],
        )

    def test_a_start_may_switch_probes(self):
        host, path = self.host(), self.dir / "profile.json"
        self.gprofctl("stop", host.pid)
        self.assertIn("unknown probe", self.gprofctl("start", host.pid, "--probes=-frame", status=2).stderr)
        self.gprofctl("start", host.pid, "--probes=-frames")
        self.gprofctl("capture", host.pid, "-o", path)
        self.assertEqual(gecko.load(path).metadata("probe/frames"), "off")

    def test_the_live_object_is_the_installed_xml(self):
        def describe(text):
            interface = ElementTree.fromstring(text).find(f"interface[@name='{INTERFACE}']")
            return sorted((part.tag, part.attrib["name"], [arg.attrib for arg in part]) for part in interface)

        live = self.command("gdbus", "introspect", "-e", "-x", "-d", self.host().name, "-o", OBJECT).stdout
        self.assertEqual(describe(live), describe((tap.SOURCE_DIR / f"gather/bus/{INTERFACE}.xml").read_text()))

    def test_only_usable_exporters_are_listed(self):
        (self.dir / "broken.so").write_text("not a library")
        host = self.host("start")
        listed = self.call(host.name, "ListExporters").stdout
        self.assertIn("('probe', 'Probe', '.probe')", listed)
        self.assertNotRegex(listed, "broken|future")
        self.assertRefused("BadPlugin", "broken.so", host.name, "Capture", "broken", "{}")
        self.assertRefused("BadPlugin", "another version", host.name, "Capture", "future", "{}")
        self.assertRefused("UnknownExporter", "gecko", host.name, "Capture", "absent", "{}")
        gecko.load(self.capture(host.name))


class Capture(session.TestCase):
    def test_capture_writes_a_private_file_and_announces_it(self):
        host = self.host("start", "spin=100")
        expect = self.monitor(host.name)
        path = self.capture(host.name)
        self.assertEqual((path.parent, path.suffix), (self.cache, ".json"))
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)
        self.assertIn("'export', 1.0)", expect(f"Captured ('{path}', 'request')"))

        profile = gecko.load(path)
        self.assertGreater(profile.threads[0].total_ms()["spin_in_command"], 0)
        self.assertLessEqual({"ring/used", "gather", "plugins"}, {note.key for note in profile.notes_of("memory")})

    def test_sampling_is_paused_while_metadata_is_collected(self):
        host = self.host("slow-metadata", "start")
        self.capture(host.name)
        host.tell("spin=100")
        profile = gecko.load(self.capture(host.name))
        self.assertEqual(profile.metadata("document"), "letter.txt")
        totals = profile.threads[0].total_ms()
        self.assertIn("spin_in_command", totals)
        self.assertNotIn("spin_in_metadata", totals)

    def test_a_stuck_main_thread_is_captured_under_both_names(self):
        host = self.application("start")
        self.wait_for(host.name)
        host.tell("hang")
        for name in (host.name, APP_ID):
            profile = gecko.load(self.capture(name))
            self.assertIn("stale-metadata", warnings(profile))
            self.assertEqual(profile.metadata("application-id"), APP_ID)
            self.assertGreater(profile.threads[0].total_ms()["spin_in_command"], 0)

    def test_everything_goes_on_during_a_slow_export(self):
        host = self.host("start")
        caller = self.begin_gated_capture(host.name)
        host.tell("spin=100")
        self.assertEqual(self.status(host.pid)["captures"], 1)
        self.assertIn("gecko", self.call(host.name, "ListExporters").stdout)
        self.gate.unlink()
        self.assertEqual(caller.wait(), 0)
        self.assertGreater(gecko.load(self.capture(host.name)).threads[0].total_ms()["spin_in_command"], 0)

    def test_capture_to_a_descriptor_sums_up_the_profile(self):
        host = self.host("start", "spin=100")
        with (self.dir / "p.json.gz").open("w") as file:
            arguments = ("gecko", file.fileno(), "{'compress': <true>}")
            summary = self.call(host.name, "CaptureToFd", *arguments, pass_fds=[file.fileno()]).stdout
        self.assertEqual((self.dir / "p.json.gz").read_bytes()[:2], b"\x1f\x8b")
        self.assertIn(f"'threads': <uint32 {len(gecko.load(file.name).threads)}>", summary)
        self.assertRegex(summary, r"'samples': <uint64 [1-9]")
        self.assertIn("'losses'", summary)
        self.assertFalse(self.cache.exists())


class Attach(session.TestCase):
    def test_the_order_of_attaching_does_not_matter(self):
        for number, steps in enumerate(
            [("attach", "register"), ("register", "attach"), ("attach-as-guest", "attach", "register", "attach")]
        ):
            host = self.launch(f"app={APP_ID}{number}", *steps)
            self.wait_for(f"{APP_ID}{number}")
            self.wait_for(host.name)
            self.assertEqual(self.status(host.pid)["application-id"], f"{APP_ID}{number}")

    def test_the_profiler_outlives_the_application(self):
        host = self.application("start")
        host.tell("drop-app")
        self.wait_for(host.name)
        gecko.load(self.capture(host.name))

    def test_a_missing_bus_is_no_trouble_and_none_is_launched(self):
        (self.dir / "dbus-launch").write_text("#!/bin/sh\n: >launched\n")
        (self.dir / "dbus-launch").chmod(0o755)
        for address in (None, "autolaunch:", f"unix:path={self.dir}/absent", "nonsense"):
            env = {"DBUS_SESSION_BUS_ADDRESS": address, "XDG_RUNTIME_DIR": self.dir / "none", "PATH": self.dir, "DISPLAY": ":none"}
            host = self.launch("attach", "start", env=env, stderr=subprocess.PIPE)
            self.assertEqual(host.process.communicate(), ("", ""))
            self.assertEqual(host.process.returncode, 0)
            self.assertIn("session bus", self.gprofctl("list", env=env, status=1).stderr)
        self.assertFalse((self.dir / "launched").exists())

    def test_a_bus_that_never_answers_holds_nobody_up(self):
        with socket.socket(socket.AF_UNIX) as silent:
            silent.bind(str(self.dir / "silent"))
            silent.listen()
            host = self.launch("attach", "start", env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.dir}/silent"})
            host.process.communicate(timeout=tap.TIMEOUT)
        self.assertEqual(host.process.returncode, 0)


tap.main()
