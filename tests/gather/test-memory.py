"""What the bus and captures cost in memory, by the kernel's count."""

import re
from pathlib import Path

import session
import tap


def private_kib(host):
    return int(re.search(r"Anonymous: +(\d+)", Path(f"/proc/{host.pid}/smaps_rollup").read_text())[1])


class Memory(session.TestCase):
    def test_a_dormant_profiler_holds_little(self):
        bare = self.launch("app=org.example.Bare", "register")
        attached = self.application()
        self.wait_for(attached.name)
        self.assertLess(private_kib(attached) - private_kib(bare), 256)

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


tap.main()
