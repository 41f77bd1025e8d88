"""What the bus and captures cost in memory, by the kernel's count."""

import re
from pathlib import Path

import session
import tap

# What a dormant profiler may cost. Private memory is within that. Resident memory is not yet: the code of libgprof
# and of the libraries that it links, which processes share, comes on top.
DORMANT_AIM_KIB = 600
SHARED_CODE_KIB = 2560


def read_kib(host, name):
    return int(re.search(rf"^{name}: +(\d+)", Path(f"/proc/{host.pid}/smaps_rollup").read_text(), re.M)[1])


def private_kib(host):
    return read_kib(host, "Anonymous")


class Memory(session.TestCase):
    def test_a_dormant_profiler_holds_little(self):
        bare = self.launch(program=session.PROGRAMS / "bare-host")
        self.assertNotIn("libgprof-", Path(f"/proc/{bare.pid}/maps").read_text())
        linked = self.launch("app=org.example.Linked", "register")
        attached = self.application()
        self.wait_for(attached.name)
        self.assertLess(private_kib(attached) - private_kib(linked), 256)
        self.assertLess(private_kib(attached) - private_kib(bare), DORMANT_AIM_KIB)
        self.assertLess(read_kib(attached, "Rss") - read_kib(bare, "Rss"), DORMANT_AIM_KIB + SHARED_CODE_KIB)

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
