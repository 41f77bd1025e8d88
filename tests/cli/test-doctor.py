import os
import re

import recording
import sandbox
import session
import tap


class Doctor(session.TestCase):
    def examine(self, *wrapper, env=None, **options):
        """The verdict and the words for each subject."""
        env = {"GPROF_EXPORTER_PATH": None, "TMPDIR": self.dir, **(env or {})}
        result = self.command(*wrapper, tap.GPROFCTL, "doctor", env=env, **options)
        self.assertEqual(result.stderr, "")
        self.assertEqual(list(self.dir.glob("gprofctl-doctor*")), [])
        return dict(re.findall(r"^(\w[^:]*): (.*\n(?: .*\n)+)", result.stdout, re.MULTILINE))

    def without(self, path):
        return self.examine("bwrap", "--dev-bind", "/", "/", "--ro-bind", os.devnull, os.path.realpath(path), status=1)

    def test_a_sound_machine(self):
        self.host()
        found = self.examine()
        for subject in ("Timers", "Preloading", "Session bus", "Exporters", "Probes"):
            self.assertRegex(found[subject], "^works")
        self.assertRegex(found["Perf"], "^works" if "perf" in recording.TICKS else "^limited")
        self.assertRegex(found["Attaching"], "(?s)^works|^limited.*ptrace_scope")
        self.assertIn("captured: 1", found["Session bus"])
        self.assertIn("gecko", found["Exporters"])
        self.assertRegex(found["Symbols"], "have names|To add names")

    def test_a_container_without_perf_or_bus_still_passes(self):
        seccomp = sandbox.refuse(self)
        found = self.examine("bwrap", "--dev-bind", "/", "/", "--seccomp", seccomp, pass_fds=[seccomp],
                             env={"DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.dir}/absent"})
        self.assertRegex(found["Perf"], "(?s)^limited.*seccomp")
        self.assertRegex(found["Session bus"], "(?s)^limited.*dbus-run-session")
        self.assertIn("trial capture worked", found["Symbols"])

    def test_each_probe_has_a_state(self):
        self.assertRegex(self.examine()["Probes"], r"main-loop: on\s+frames: unavailable: .*GTK.*\s+gtk-marks: off")
        self.assertIn("main-loop: off", self.examine(env={"GPROF_PROBES": "-main-loop"})["Probes"])

    def test_a_faulty_plugin_is_named(self):
        (self.dir / "faulty.so").write_text("not a library")
        self.assertRegex(self.examine(env={"GPROF_EXPORTER_PATH": self.dir})["Exporters"], "(?s)^limited.*faulty.so")

    def test_a_damaged_installation_fails(self):
        self.assertRegex(self.without(recording.PRELOAD)["Preloading"], "(?s)^broken.*libgprof-preload.so")
        self.assertRegex(self.without(tap.BUILD_DIR / "exporters/gecko.so")["Symbols"], "(?s)^broken.*“gecko”")


tap.main()
