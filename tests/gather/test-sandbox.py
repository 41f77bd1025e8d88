"""An application that is confined as a Flatpak is, and gprofctl outside."""

import json
from pathlib import Path

import gecko
import sandbox
import session
import tap
from session import APP_ID

RUNTIME = "runtime/org.gnome.Platform/x86_64/45"


class Sandbox(session.TestCase):
    def setUp(self):
        super().setUp()
        proxy, info = self.dir / "proxy", self.dir / "info"
        self.spawn("xdg-dbus-proxy", self.env["DBUS_SESSION_BUS_ADDRESS"], proxy, "--filter", f"--own={APP_ID}")
        tap.wait_until(proxy.exists, "the proxy")
        info.write_text(f"[Application]\nname={APP_ID}\nruntime={RUNTIME}\n")

        # Its files are at paths that do not exist outside, and it can write none that do.
        system = [word for path in ("/usr", "/etc", "/lib", "/lib64") for word in ("--ro-bind-try", path, path)]
        seccomp = sandbox.refuse(self)
        wrapper = (
            "bwrap", "--die-with-parent", "--unshare-pid", "--unshare-net", "--cap-drop", "ALL", "--seccomp", seccomp,
            *system, "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--chdir", "/",
            "--ro-bind", tap.BUILD_DIR, "/app", "--ro-bind", info, "/.flatpak-info", "--ro-bind", proxy, "/run/bus",
        )
        env = {"DBUS_SESSION_BUS_ADDRESS": "unix:path=/run/bus", "XDG_CACHE_HOME": "/tmp", "GPROF_EXPORTER_PATH": None}
        self.app = self.application(wrapper=wrapper, program="/app/tests/gather/host", env=env, pass_fds=[seccomp])

    def test_it_is_captured_by_its_id_with_names(self):
        self.gprofctl("start", APP_ID)
        self.app.tell("spin=300")
        [listed] = json.loads(self.gprofctl("list", "--json").stdout)
        self.assertEqual(listed["application-id"], APP_ID)

        for target in (APP_ID, listed["pid"]):
            self.gprofctl("capture", target, "-o", "p.json")
            profile = gecko.load(self.dir / "p.json")
            self.assertIn("spin_in_command", profile.threads[0].total_ms())
            self.assertNotEqual(profile.processes[0].pid, listed["pid"])
            self.assertEqual(
                [profile.metadata(key) for key in ("tick-source", "flatpak-runtime", "executable")],
                ["timer", RUNTIME, "/app/tests/gather/host"],
            )

    def test_its_pid_is_the_one_that_kill_takes(self):
        pid = self.app.pid
        # Past bwrap, and the first process that it puts in the namespace.
        while child := self.command("pgrep", "--parent", pid, status=None).stdout:
            pid = int(child)
        self.assertEqual(Path(f"/proc/{pid}/comm").read_text(), "host\n")

        self.assertEqual([row["pid"] for row in json.loads(self.gprofctl("list", "--json").stdout)], [pid])
        self.assertEqual([self.status(target)["pid"] for target in (APP_ID, pid)], [pid, pid])

    def test_asking_for_perf_is_refused_with_advice(self):
        self.assertIn("auto or timer", self.gprofctl("start", APP_ID, "--tick", "perf", status=1).stderr)
        self.assertEqual(self.status(APP_ID)["state"], "dormant")


tap.main()
