"""A heap, read by each format's real viewer. tests/analysis/heap-sketch.h gives the expected figures."""

import re
from collections import Counter

import gecko
import profiler_cli
import tap
import viewers

MIB = 1 << 20
LIVE = {"remember_row": 20 * MIB, "load_icons": 30 * MIB, "lay_out": MIB}
TOTAL = {**LIVE, "lay_out": 2048 * MIB}
WITHOUT_STACK = 65536


class Heap(tap.TestCase):
    def convert(self, name, *options):
        (self.dir / "heap.json").write_text(viewers.run(tap.BUILD_DIR / "tests/analysis/write-heap"))
        self.gprofctl("convert", "heap.json", "-o", name, *options)
        return self.dir / name

    def test_pprof_has_the_four_values_and_instances(self):
        path = self.convert("out.pb.gz")

        def sums(*options, names=LIVE):
            rows = re.findall(r"^ *\S+ +\S+% +\S+% +(\d+)B? +\S+%  (.*)$", viewers.pprof(
                path, "-top", "-nodefraction=0", *options), re.M)
            return {name: int(value) for value, name in rows if name in names}

        self.assertRegex(viewers.pprof(path, "-top"), r"(?s)Heap: estimated from a sample.*Type: inuse_space")
        self.assertEqual(sums("-unit=B"), LIVE)
        self.assertEqual(sums("-unit=B", "-sample_index=alloc_space"), TOTAL)
        self.assertEqual(sums("-sample_index=inuse_objects"),
                         {"remember_row": 20480, "load_icons": 1, "lay_out": 1024})
        self.assertEqual(sums("-sample_index=alloc_objects"),
                         {"remember_row": 20480, "load_icons": 1, "lay_out": 2 * MIB})
        self.assertEqual(sums("-sample_index=instances", "-tagfocus=type=GtkLabel",
                              names=["add_label", "build_window"]),
                         {"add_label": 1000, "build_window": 50})
        self.assertEqual(viewers.pprof_self_times(path, "-sample_index=cpu"), {"lay_out": 20})

    def test_the_firefox_profiler_has_allocations_older_than_the_ring(self):
        path = self.convert("out.json")
        gecko.load(path)
        viewer = profiler_cli.Viewer(self, path)
        for strategy, expected in ("native-retained-allocations", LIVE), ("native-allocations", TOTAL):
            rows = viewer.ask("thread", "samples", "--thread", "t-0", "--strategy", strategy)["topFunctionsByTotal"]
            seen = {row["name"].removeprefix("app!"): row["totalSamples"] for row in rows}
            self.assertEqual({name: seen.get(name) for name in LIVE}, expected)

    def test_sysprof_has_allocations_and_frees(self):
        frames = viewers.sysprof(self.convert("out.syscap"))
        live, total = {}, Counter()
        for address, size, *stack in frames["allocation"]:
            if size == "0":
                del live[address]
                continue
            self.assertNotIn(address, live)
            live[address] = Counter({stack[:2][-1]: int(size)})
            total += live[address]
        self.assertEqual(sum(live.values(), Counter()), {**LIVE, "[unsampled]": WITHOUT_STACK})
        self.assertEqual(total, {**TOTAL, "[unsampled]": WITHOUT_STACK})
        self.assertEqual(frames["span"], [["1000000000"]])


tap.main()
