"""gprofctl record is transparent to its command, and writes a profile however that ends."""

import os
import pty
import re
import signal
import subprocess

import actors
import gecko
import recording
import tap
from actors import words


class Streams(actors.TestCase):
    def test_the_streams_are_the_commands(self):
        result = self.record("sh", "-c", "cat; echo error >&2", input="input\n").result
        self.assertEqual(result.stdout, "input\n")
        self.assertEqual(result.stderr.splitlines()[0], "error")

    def test_descriptors_masks_and_dispositions_are_passed_on(self):
        def change_signals():
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
            signal.signal(signal.SIGHUP, signal.SIG_IGN)
            signal.signal(signal.SIGCHLD, signal.SIG_IGN)

        extra = self.enterContext(open(os.devnull))
        for options in {}, {"preexec_fn": change_signals, "pass_fds": [extra.fileno()]}:
            script = "PLAIN clearenv exec [ PLAIN describe exit=3 ]"
            self.assertEqual(
                self.record_script(script, status=3, **options).result.stdout,
                self.act(script, status=3, **options).stdout,
            )

    def test_closed_streams_stay_closed(self):
        command = ["sh", "-c", "test ! -e /proc/$$/fd/0 && test ! -e /proc/$$/fd/1"]
        self.record(*command, gprofctl=("sh", "-c", 'exec "$@" <&- >&-', "sh", tap.GPROFCTL))

    def test_options_after_the_dashes_are_the_commands(self):
        result = self.record("printf", "%s|", "--help", "-o", "--", "", "é\udcff", text=False).result
        self.assertEqual(result.stdout, "--help|-o|--||é".encode() + b"\xff|")


class Endings(actors.TestCase):
    @recording.with_each_tick
    def test_every_ending_gives_its_status_and_a_profile(self, tick):
        for last, status, ending in [
            ("", 0, ("exit", 0)),
            ("exit=7", 7, ("exit", 7)),
            ("_exit=200", 200, ("exit", 200)),
            ("signal=11", 139, ("signal", 11)),
            ("signal=9", 137, ("signal", 9)),
        ]:
            profile = self.record_script(f"PLAIN burn=240 report=main {last}", tick=tick, status=status)
            process = self.assertSampled(profile, "main")
            self.assertEqual((process.ending, process.ending_code), ending)

    def start(self, script, **options):
        self.forget_reports()
        process = self.spawn(tap.GPROFCTL, "record", "-q", "-o", "p.json", "--", *words(script), **options)
        self.report("main")
        return process

    def test_signals_are_forwarded(self):
        for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT, signal.SIGUSR2, signal.SIGALRM:
            process = self.start(
                "PLAIN burn=20 report=main hang", preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)  # noqa: B023
            )
            process.send_signal(number)
            self.assertEqual(process.wait(tap.TIMEOUT), 128 + number)
            self.assertGreater(actors.burnt_ms(gecko.load(self.dir / "p.json").processes[0]), 0)

    def start_on_terminal(self, script):
        """Returns gprofctl, as the terminal's session leader, and the keyboard."""
        keyboard, terminal = pty.openpty()

        def take_terminal():
            os.login_tty(terminal)
            for number in signal.SIGINT, signal.SIGHUP:
                signal.signal(number, signal.SIG_DFL)

        process = self.start(script, preexec_fn=take_terminal, stdout=None)
        os.close(terminal)
        return process, self.enterContext(open(keyboard, "r+b", buffering=0))

    def test_ctrl_c_writes_the_profile(self):
        for prefix in "", "setsid":
            process, keyboard = self.start_on_terminal(f"PLAIN {prefix} burn=80 report=main hang")
            keyboard.write(b"\x03")
            self.assertEqual(process.wait(tap.TIMEOUT), 130)
            self.assertSampled(gecko.load(self.dir / "p.json"), "main")

    def test_ctrl_c_arrives_once(self):
        process, keyboard = self.start_on_terminal("PLAIN catch=2 catch=12 report=main await=end")
        # Were both awake, the kernel might merge a second signal with the first.
        process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, process.pid, os.WSTOPPED)
        keyboard.write(b"\x03")
        self.assertIn(b"02", keyboard.readline())
        process.send_signal(signal.SIGUSR2)
        process.send_signal(signal.SIGCONT)
        self.assertEqual(keyboard.readline().strip(), b"12")
        (self.dir / "end").touch()
        self.assertEqual(process.wait(tap.TIMEOUT), 0)

    def test_a_closed_terminal_ends_the_command_and_leaves_a_profile(self):
        process, keyboard = self.start_on_terminal("PLAIN burn=80 report=main hang")
        keyboard.close()
        self.assertEqual(process.wait(tap.TIMEOUT), 129)
        self.assertSampled(gecko.load(self.dir / "p.json"), "main")

    def test_duration_ends_the_command(self):
        for last in "hang", "signal=19":
            profile = self.record_script(f"PLAIN {last}", options=["--duration", "700ms"])
            self.assertEqual(profile.processes[0].ending, "none")
            self.assertGreater(profile.end - profile.start, 100)

    def test_a_command_that_ends_sooner_keeps_its_status(self):
        self.record_script("PLAIN exit=4", options=["--duration", "1h"], status=4)
        result = self.record_script("PLAIN signal=15", options=["--until", "first-frame"], status=143).result
        self.assertIn("actor drew no frame", result.stderr)

    def test_until_the_first_frame(self):
        env = {**self.display(), **self.bus()}
        profile = self.record("gtk4-demo", "--run=spinner", options=["--until", "first-frame"], env=env)
        main = recording.main_thread(profile)
        (startup,) = main.markers_named("Startup")
        self.assertGreaterEqual(startup.end, main.markers_named("Frame")[0].start)


class Mistakes(actors.TestCase):
    def test_a_missing_command_is_named(self):
        (self.dir / "profile.json").write_text("older")
        (self.dir / "data").touch()
        self.assertIn("Cannot run absent: No such file", self.gprofctl("record", "--", "absent", status=127).stderr)
        self.assertIn("Cannot run ./data: Permission", self.gprofctl("record", "--", "./data", status=126).stderr)
        self.gprofctl("record", status=2)
        self.assertEqual((self.dir / "profile.json").read_text(), "older")

    def test_mistakes_are_found_before_the_command_runs(self):
        for options, env, text in [
            ("-o absent/p.json", {}, "absent/p.json"),
            ("-o good.json -o .", {}, "Is a directory"),
            ("-e flame", {}, "flamegraph"),
            ("-O colour=red", {}, "colour"),
            ("--interval 1ns", {}, "50us"),
            ("--buffer-size 1K", {}, "64K"),
            ("--tick fast", {}, "auto, perf or timer"),
            ("--duration 0s", {}, "more than zero"),
            ("--duration soon", {}, "soon"),
            ("--until noon", {}, "first-frame"),
            ("--stall-dir /dev/null/stalls", {}, "/dev/null/stalls"),
            ("", {"GPROF_INTERVAL": "often"}, "GPROF_INTERVAL"),
        ]:
            with self.subTest(options):
                result = self.gprofctl("record", *options.split(), "--", "touch", "ran", env=env, status=None)
                self.assertIn(result.returncode, (1, 2))
                self.assertIn(text, result.stderr)
                self.assertEqual(list(self.dir.iterdir()), [])

    def test_a_profile_that_cannot_be_written_is_kept_elsewhere(self):
        (self.dir / "out").mkdir()
        for path in "out/p.json", "/dev/full":
            result = self.gprofctl("record", "-o", path, "--", "rm", "-rf", "out", status=1, env={"TMPDIR": self.dir})
            self.gprofctl("report", re.search("is safe in (.*)", result.stderr)[1])


class Outputs(actors.TestCase):
    def test_the_default_is_profile_json_and_a_summary(self):
        result = self.gprofctl("record", "--", *words("PLAIN burn=50"))
        self.assertEqual(result.stdout, "")
        self.assertRegex(result.stderr, r"Hottest +\d+% burn")
        self.assertEqual(gecko.load(self.dir / "profile.json").processes[0].name, "actor")

    def test_several_outputs_and_standard_output(self):
        outputs = "-o", "-", "-o", "p.folded", "-o", "p.txt"
        result = self.gprofctl("record", *outputs, "--", *words("PLAIN burn=80 report=main"), text=False)
        self.assertSampled(gecko.load(result.stdout), "main")
        self.assertIn(";burn", (self.dir / "p.folded").read_text())
        self.assertIn("burn", (self.dir / "p.txt").read_text())

    def test_settings_reach_the_children(self):
        options = ["--interval", "2ms", "--buffer-size", "128K"]
        profile = self.record_script("PLAIN spawn [ PLAIN ] wait", options=options, env={"GPROF_INTERVAL": "5ms"})
        for key, value in ("interval", "2000us"), ("buffer-size", "131072"):
            self.assertEqual([note.text for note in profile.notes if note.key == key], [value] * 2)

    def test_stalls_are_saved_once(self):
        self.record_script("GIO stall=120", env={"GPROF_STALL_DIR": "stalls"})
        saved = [self.gprofctl("report", path).stdout for path in (self.dir / "stalls").iterdir()]
        self.assertEqual(len(saved), 1)
        self.assertIn("spin_in_callback", saved[0])

    def test_stalls_can_be_redacted(self):
        whole = self.record_script("GIO stall=120", env={"GPROF_STALL_DIR": "stalls", "GPROF_STALL_REDACT": "1"})
        [path] = (self.dir / "stalls").iterdir()
        self.assertEqual(gecko.load(path).processes[0].command_line, "")
        self.assertIn("stall=120", whole.processes[0].command_line)

    def test_no_children(self):
        script = "PLAIN fork [ burn=5 ] spawn [ LINKED start burn=5 ] wait exec [ PLAIN burn=80 report=main ]"
        profile = self.record_script(script, options=["--no-children"])
        self.assertEqual(profile.processes, [self.assertSampled(profile, "main")])

    def test_the_command_may_outlive_gprofctl(self):
        script = "PLAIN report=main await=go spawn [ PLAIN report=child ] wait"
        process = self.spawn(tap.GPROFCTL, "record", "--", *words(script), stdout=subprocess.PIPE)
        self.report("main")
        process.kill()
        process.wait()
        (self.dir / "go").touch()
        self.assertEqual(process.stdout.read(), "")
        self.report("child")


tap.main()
