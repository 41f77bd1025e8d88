"""What the bus and captures cost in memory, by the kernel's count."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

import session
import tap

LIMITED = session.PROGRAMS / "limited"
# What a dormant profiler may cost.
DORMANT_AIM_KIB = 600
# The kernel maps in the pages around each one that is used, so what is resident of the system's libraries differs from
# run to run with their addresses. The benchmark has the median of many.
ADDRESS_NOISE_KIB = 400


def read_kib(host, name):
    return int(re.search(rf"^{name}: +(\d+)", Path(f"/proc/{host.pid}/smaps_rollup").read_text(), re.M)[1])


def private_kib(host):
    return read_kib(host, "Anonymous")


def libgprof_kib(host):
    """The resident pages of libgprof's own files that are not private."""
    pattern = r"/libgprof-[^/\n]*\n.*?^Rss: +(\d+).*?^Anonymous: +(\d+)"
    mappings = re.findall(pattern, Path(f"/proc/{host.pid}/smaps").read_text(), re.M | re.S)
    return sum(int(resident) - int(private) for resident, private in mappings)


class Memory(session.TestCase):
    def test_a_dormant_profiler_holds_little(self):
        bare = self.launch(program=session.PROGRAMS / "bare-host")
        self.assertNotIn("libgprof-", Path(f"/proc/{bare.pid}/maps").read_text())
        linked = self.launch("app=org.example.Linked", "register")
        attached = self.launch(f"app={session.APP_ID}", "register", "attach")
        self.command("gdbus", "wait", "-e", "-t", tap.TIMEOUT, attached.name)
        self.assertGreater(libgprof_kib(attached), 0)
        self.assertLess(private_kib(attached) - private_kib(linked), 256)
        self.assertLess(private_kib(attached) - private_kib(bare) + libgprof_kib(attached), DORMANT_AIM_KIB)
        self.assertLess(read_kib(attached, "Rss") - read_kib(bare, "Rss"), DORMANT_AIM_KIB + ADDRESS_NOISE_KIB)

    def test_a_capture_gives_its_memory_back(self):
        # meson sets this, and free() then writes to every page that it is given.
        host = self.host("start", "mark=200000", env={"MALLOC_PERTURB_": None})
        self.call(host.name, "Stop")
        before = private_kib(host)
        caller = self.begin_gated_capture(host.name)
        self.assertGreater(private_kib(host) - before, 4096)
        self.gate.unlink()
        self.assertEqual(caller.wait(), 0)
        self.assertLess(private_kib(host) - before, 1024)
        for _ in range(3):
            self.capture(host.name)
        self.assertLess(private_kib(host) - before, 1024)

    def capture_under_limit(self, limit, megabytes, exporter):
        """Returns the file's text, or None. The host must live, and get its own memory meanwhile."""
        with tempfile.TemporaryDirectory() as folder, self.subTest(limit=limit, megabytes=megabytes):
            path = Path(folder, "profile")
            host = subprocess.run([LIMITED, limit, str(megabytes), exporter, path], capture_output=True,
                                  text=True, timeout=120, env={**os.environ, "MALLOC_PERTURB_": "0"})
            self.assertEqual((host.returncode, host.stderr), (0, ""))
            self.assertRegex(host.stdout, "^captured" if path.exists() else "^There is not enough memory")
            return path.read_text() if path.exists() else None

    def test_a_capture_gives_up_before_its_host_runs_out(self):
        for limit, exporter, step in ("address-space", "gecko", 12), ("data", "text", 40):
            texts = [self.capture_under_limit(limit, room, exporter) for room in [*range(48, 300, step), 1000]]
            self.assertIsNone(texts[0])
            self.assertIsNotNone(texts[-1])
            for text in filter(None, texts if exporter == "gecko" else []):
                self.assertEqual(text.count('"type":"Message"'), 100000)


tap.main()
