"""A GTK application that leaks, and the same one when it does not: under record, and started late over D-Bus."""

import subprocess

import heaps
import recording
import session
import tap

LEAKED = 20e6
# The estimate's deviation is √(interval / bytes): 5.7% by default, which 15% would not cover every time.
OPTIONS = ["--heap-interval", "16K"]


class Leaks(session.TestCase, recording.TestCase):
    def assert_leak_is_found(self, path):
        heap = heaps.read(self, path)
        site, labels = heap["sites"][0], heaps.objects(heap, "GtkLabel")
        churn = next(row for row in heap["sites"] if row["function"] == "decode_thumbnails")

        self.assertTrue(heap["leaks"])
        self.assertEqual((site["function"], site["pattern"]), ("remember_history", "growing"))
        self.assertAlmostEqual(site["live_bytes"] / LEAKED, 1, delta=0.15)
        self.assertAlmostEqual(churn["total_bytes"] / LEAKED, 100, delta=2)
        self.assertEqual(churn["live_bytes"], 0)
        self.assertEqual([(place["function"], place["live"]) for place in labels["places"]], [("make_rows", 1000)])
        self.assertEqual((labels["pattern"], heaps.objects(heap, "GtkButton")["live"]), ("growing", 0))
        self.assertIn("remember_history", " ".join(self.gprofctl("report", path).stdout.splitlines()[:12]))
        return heap

    def assert_no_leak_is_found(self, path):
        heap = heaps.read(self, path)

        self.assertFalse(heap["leaks"])
        self.assertNotIn("remember_history", heaps.live_bytes(heap))
        self.assertEqual(heaps.objects(heap, "GtkLabel")["live"], 0)
        self.assertGreater(heap["total_bytes"], 100 * LEAKED)

    def work(self, process, command):
        print(command, file=process.stdin, flush=True)
        self.assertEqual(process.stdout.readline(), "ok\n")

    def launch_program(self, *argv, env):
        return self.spawn(*argv, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def test_under_record(self):
        display = self.display()
        for command, check in ("leak", self.assert_leak_is_found), ("tidy", self.assert_no_leak_is_found):
            process = self.launch_program(tap.GPROFCTL, "record", "-q", "-o", "heap.json", *OPTIONS, "--",
                                          heaps.PROGRAMS / "leaky-unaware", env=display)
            self.work(process, command)
            process.stdin.close()
            self.assertEqual(process.wait(tap.TIMEOUT), 0)
            check("heap.json")

    def test_started_late_over_the_bus(self):
        """It has leaked before, while it was recorded with the other probes."""
        process = self.launch_program(heaps.PROGRAMS / "leaky-linked", env={**self.display(), "GPROF_STARTUP": 1})
        name = f"{session.INTERFACE}.p{process.pid}"
        self.wait_for(name)
        self.work(process, "leak")

        self.gprofctl("stop", process.pid)
        self.gprofctl("start", process.pid, *OPTIONS)
        self.work(process, "leak")
        sums = self.assert_leak_is_found(self.capture(name))["processes"][0]
        self.assertGreater(sums["in_use_at_start_bytes"], LEAKED)
        self.assertGreater(sums["in_use_bytes"], sums["in_use_at_start_bytes"] + 0.9 * LEAKED)

        self.call(name, "Stop")
        self.call(name, "Start", "{'heap': <true>, 'heap-interval': <16384>}")
        self.work(process, "tidy")
        self.assert_no_leak_is_found(self.capture(name))


tap.main()
