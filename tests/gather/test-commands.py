"""The gprofctl commands that talk to a running application, and the options for output."""

import json
import os
import pty
import signal
import subprocess

import gecko
import session
import tap
from session import APP_ID


class Capture(session.TestCase):
    def test_by_pid_or_application_id(self):
        host = self.application("start", "spin=100")
        self.assertIn("Wrote profile.json (gecko)", self.gprofctl("capture", APP_ID).stderr)
        self.assertGreater(gecko.load(self.dir / "profile.json").threads[0].total_ms()["spin_in_command"], 0)
        self.assertIn("milliseconds=20\n", self.gprofctl("capture", host.pid, "-e", "probe", "-o", "-", "--last", "20ms").stdout)

    def test_several_outputs_share_one_capture_and_its_options(self):
        host = self.host("start", "spin=100")
        self.gprofctl("capture", host.pid, "-o", "a.json.gz", "-o", "b.probe", "-o", "c.trace.json", "-O", "blocks=2")
        self.assertEqual((self.dir / "a.json.gz").read_bytes()[:2], b"\x1f\x8b")
        self.assertIn("spin_in_command", gecko.load(self.dir / "a.json.gz").threads[0].total_ms())
        self.assertTrue((self.dir / "b.probe").read_bytes().endswith(b"\n" + bytes(8192)))
        self.assertIn("traceEvents", json.loads((self.dir / "c.trace.json").read_text()))

    def test_one_output_that_fails_does_not_cost_the_others(self):
        result = self.gprofctl("capture", self.host("start").pid, "-o", "/dev/full", "-o", "p.json", status=1)
        self.assertIn("/dev/full: No space left", result.stderr)
        gecko.load(self.dir / "p.json")

    def test_mistakes_are_found_before_the_work(self):
        host = self.host()
        for arguments, status, words in [
            (("-o", "missing/p.json"), 1, "missing/p.json: No such file"),
            (("-e", "gekco"), 1, "Did you mean “gecko”?"),
            (("-O", "colour=red"), 2, "no option “colour”"),
            (("-O", "colour"), 2, "KEY=VALUE"),
            (("-o", "p.probe", "-O", "blocks=many"), 2, "whole number"),
            (("-o", "p.json", "-o", "./p.json"), 2, "twice"),
            (("-o", "-", "--open"), 2, "needs a file"),
            (("--last", "soon"), 2, "soon"),
        ]:
            self.assertIn(words, self.gprofctl("capture", host.pid, "--duration", "3600s", *arguments, status=status).stderr)
        self.assertEqual(self.status(host.pid)["state"], "dormant")
        self.assertIn("gprofctl start", self.gprofctl("capture", host.pid, status=1).stderr)
        self.assertEqual(list(self.dir.glob("p*")), [])

    def test_duration_shows_a_bar_on_a_terminal_and_ctrl_c_cancels(self):
        host = self.host()
        screen, terminal = pty.openpty()
        (self.dir / "p.json").write_text("old")
        command = self.spawn(
            tap.GPROFCTL, "capture", host.pid, "-o", "p.json", "--duration", "3600s", stderr=terminal, env={"TERM": "xterm"}
        )
        os.close(terminal)
        self.assertRegex(os.read(screen, 4096).decode(), r"\[ +\] +0% Recording")
        self.assertEqual(self.status(host.pid)["state"], "recording")
        command.send_signal(signal.SIGINT)
        self.assertEqual(command.wait(), 130)
        os.close(screen)
        tap.wait_until(lambda: self.status(host.pid)["state"] == "stopped", "the profiler to stop")
        self.assertEqual((self.dir / "p.json").read_text(), "old")
        self.assertNotIn("\x1b", self.gprofctl("capture", host.pid, "--duration", "300ms").stderr)

    def test_an_application_that_dies_is_reported(self):
        host = self.host("start")
        command = self.spawn(tap.GPROFCTL, "capture", host.pid, "-o", "p.probe", "-O", "gate=gate", stderr=subprocess.PIPE)
        tap.wait_until(self.gate.exists, "the exporter")
        host.process.kill()
        self.assertIn("it has ended", command.communicate()[1])
        self.assertFalse((self.dir / "p.probe").exists())


class Ask(session.TestCase):
    def test_list_shows_each_process_once_and_survives_silent_clients(self):
        self.assertIn("No process", self.gprofctl("list").stderr)
        (self.dir / "org.example.Idle.service").write_text("[D-BUS Service]\nName=org.example.Idle\nExec=/bin/touch started\n")
        app, plain, frozen = self.application("start"), self.host(), self.host()
        self.wait_for(app.name)
        other = self.launch("app=org.example.Other", "register")
        self.assertIn("gprof_attach", self.gprofctl("status", "org.example.Other", status=1).stderr)
        for silent in (frozen, other):
            silent.process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, silent.pid, os.WSTOPPED)

        listed = {item["pid"]: (item["state"], item.get("application-id")) for item in json.loads(self.gprofctl("list", "--json").stdout)}
        self.assertEqual(listed, {app.pid: ("recording", APP_ID), plain.pid: ("dormant", ""), frozen.pid: ("unknown", None)})
        self.assertFalse((self.dir / "started").exists())

    def test_control_and_status(self):
        host = self.application()
        self.wait_for(host.name)
        self.gprofctl("start", APP_ID, "--interval", "500us", "--buffer-size", "2 MiB")
        self.assertIn("already recording", self.gprofctl("start", APP_ID).stderr)
        self.assertRegex(self.gprofctl("status", APP_ID).stdout, r"(?s)State +recording.*Interval +0.5 ms.*Buffer size +2.0\sMiB")
        self.assertRegex(self.gprofctl("list").stdout, rf"^PID.*\n{host.pid} +recording +host +{APP_ID}\n$")
        for command, state in [("pause", "paused"), ("resume", "recording"), ("stop", "stopped")]:
            self.gprofctl(command, host.pid)
            self.assertEqual(self.status(APP_ID)["state"], state)

    def test_memory_adds_up_without_what_is_reserved(self):
        host = self.host("start", "spin=20")
        self.gprofctl("stop", host.pid)
        report = json.loads(self.gprofctl("memory", "--json", host.pid).stdout)
        parts = {part["path"]: part["bytes"] for part in report["parts"]}
        self.assertEqual(report["total"], sum(size for path, size in parts.items() if not path.endswith("/reserved")))
        self.assertLess(report["total"], parts["ring/reserved"])
        self.assertEqual(report["total"], self.status(host.pid)["memory"])
        self.assertRegex(self.gprofctl("memory", host.pid).stdout, r"(?s)own memory.*ring/used.*total")

    def test_mistyped_names_get_a_suggestion(self):
        self.application()
        self.assertIn("Did you mean “capture”?", self.gprofctl("catpure", status=2).stderr)
        self.assertIn(f"Did you mean “{APP_ID}”?", self.gprofctl("status", "org.exampel.Host", status=1).stderr)
        for target in ("1", "", "no such thing", b"\xff".decode(errors="surrogateescape")):
            self.assertRegex(self.gprofctl("status", target, status=1).stderr, r"No process .*list”\n$")

    def test_exporters_shows_options_and_faulty_plugins(self):
        result = self.gprofctl("exporters")
        self.assertRegex(result.stdout, r"probe +\.probe +Probe\n +-O gate= +Make this file")
        self.assertIn("future.so", result.stderr)


tap.main()
