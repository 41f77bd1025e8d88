import json
import random

import cases
import gecko
import tap

FIRST_ORIGIN = 1700000000123456789


def contents(profile):
    """What must be the same in two profiles of one recording."""
    return {
        "threads": {(thread.pid, thread.name): (thread.samples, sorted(thread.markers, key=repr))
                    for thread in profile.threads},
        "series": sorted((profile.processes[series.process].name, series.name, series.times, series.values)
                         for series in profile.series),
        "processes": sorted(process[:-1] for process in profile.processes),
    }


class Combine(cases.TestCase):
    def combine(self, *inputs):
        paths = [self.save(f"{i}.json", content) for i, content in enumerate(inputs)]
        return gecko.load(self.gprofctl("combine", *paths, "-o", "-", text=False).stdout)

    def other_run(self, name, changes=None):
        return self.document({**{f"gprof.processes.{i}.id": f"{name}-{i}" for i in range(3)}, **(changes or {})})

    def capture(self, start, end, markers, changes=None):
        """The fixture, with other markers on its main thread: (start, end, phase), all of one name."""
        table = {
            "name": [0] * len(markers), "category": [0] * len(markers), "data": [None] * len(markers),
            "startTime": [row[0] for row in markers], "endTime": [row[1] for row in markers],
            "phase": [gecko.PHASES.index(row[2]) for row in markers], "length": len(markers),
        }
        return self.document({
            "gprof.start": start, "gprof.end": end, "gprof.processes.0.start": start, "gprof.processes.0.end": end,
            "threads.0.gprof.end": end, "threads.0.markers": table,
            "threads.0.gprofUnfinishedEnds": [row[1] for row in markers if row[2] == "unfinished"], **(changes or {}),
        })

    def test_a_profile_combined_with_itself_is_unchanged(self):
        twin_series = self.document({"gprof.series.2.name": "CPU use", "gprof.series.2.unit": 2})
        for text in self.export(), self.export("hostile"), self.export("empty"), self.rewrite(twin_series):
            once, thrice = gecko.load(text), self.combine(text, text, text)
            self.assertEqual(contents(thrice), contents(once))
            self.assertEqual(thrice.notes, once.notes)

    def test_overlapping_parts_add_up_to_the_whole(self):
        generator, text = random.Random(1), self.export()
        for _ in range(15):
            cuts = [0, *sorted(generator.sample(range(5_000, 195_000), 3)), 200_000]
            ranges = [
                f"{max(0, start - generator.randrange(2000, 40_000))}us..{end}us" for start, end in zip(cuts, cuts[1:])
            ]
            generator.shuffle(ranges)
            with self.subTest(ranges):
                combined = self.combine(*(self.rewrite(text, "--range", part) for part in ranges))
                self.assertEqual(contents(combined), contents(gecko.load(text)))

    def test_a_long_running_sample_that_was_cut_counts_once(self):
        text = self.rewrite(self.document({"threads.0.samples": {
            "stack": [1], "time": [100], "eventDelay": [None], "weight": [60], "gprofState": None, "length": 1,
        }}))
        for ranges in (
            ["..80ms", "60ms.."], ["..45ms", "0ms.."], ["..95ms", "92ms.."], ["..60ms", "75ms..", "50ms..80ms"],
        ):
            parts = [self.rewrite(text, "--range", part) for part in ranges]
            for order in parts, parts[::-1]:
                with self.subTest(ranges):
                    self.assertEqual(self.combine(*order).threads[0].samples, gecko.load(text).threads[0].samples)

    def test_a_marker_that_was_cut_is_completed(self):
        for early, late, expected in [
            ([(10, 100, "unfinished")], [(10, 150, "interval")], [(10, 150, "interval")]),
            ([(10, 100, "unfinished")], [(10, 200, "unfinished")], [(10, 200, "unfinished")]),
            ([(10, 80, "interval")], [(80, 80, "orphan")], [(10, 80, "interval")]),
            ([(10, 80, "interval")], [(50, 80, "interval")], [(10, 80, "interval")]),
            ([(10, 100, "unfinished")], [(50, 150, "interval")], [(10, 150, "interval")]),
            ([(10, 80, "interval")], [(60, 80, "interval")], [(10, 80, "interval"), (60, 80, "interval")]),
            ([(10, 100, "unfinished")], [(60, 150, "interval")], [(10, 100, "unfinished"), (60, 150, "interval")]),
            ([(70, 70, "instant")] * 2, [(70, 70, "instant")] * 3, [(70, 70, "instant")] * 3),
        ]:
            captures = self.capture(0, 100, early), self.capture(50, 200, late)
            for order in captures, captures[::-1]:
                with self.subTest(early=early, late=late):
                    markers = self.combine(*order).threads[0].markers
                    self.assertEqual([(marker.start, marker.end, marker.phase) for marker in markers], expected)

    def test_the_later_capture_has_the_last_word(self):
        late = self.capture(
            150, 200, [], {"gprof.notes.8.count": 500, "gprof.processes.0.ending": 2, "threads.0.name": "renamed"}
        )
        for order in (self.capture(0, 100, []), late), (late, self.capture(0, 100, [])):
            profile = self.combine(*order)
            self.assertEqual([note.count for note in profile.notes_of("lost-records")], [500])
            self.assertEqual((profile.processes[0].ending, profile.threads[0].name), ("exit", "renamed"))
            self.assertCountEqual([note.key for note in profile.notes_of("warning")], ["capture-gap", "old-metadata"])

    def test_one_boot_is_aligned_by_its_monotonic_clock(self):
        stepped = self.other_run(
            "b", {"gprof.originMonotonicNs": 4_000_000_000, "gprof.originRealNs": FIRST_ORIGIN + 10**13}
        )
        profile = self.combine(self.export(), stepped)
        self.assertEqual([process.pid for process in profile.processes], [100, 200, 200] * 2)
        self.assertEqual([thread.samples[0].time for thread in profile.threads if thread.name == "worker"], [1011, 11])
        self.assertEqual((profile.start, profile.end), (0, 1200))
        self.assertEqual([note.count for note in profile.notes_of("lost-records")], [120, 120])

    def test_other_machines_are_aligned_by_the_wall_clock(self):
        other = self.other_run("b", {"gprof.clockId": "other", "gprof.originRealNs": FIRST_ORIGIN + 500_000_001,
                                     "gprof.notes.5.text": "laptop", "meta.interval": 0.5})
        profile = self.combine(self.export(), other)
        workers = [thread for thread in profile.threads if thread.name == "worker"]
        self.assertEqual(
            [(thread.samples[0].time, thread.cpu_ms) for thread in workers], [(11, 45), (511.000001, 22.5)]
        )
        self.assertIn("wall-clock-alignment", [note.key for note in profile.notes_of("warning")])
        self.assertEqual(
            [note.text for note in profile.notes if note.key == "host-name"], ["workstation"] * 3 + ["laptop"] * 3
        )
        self.assertEqual([note.process for note in profile.notes if note.key == "os"], [None])

    def test_profiles_years_apart_are_refused(self):
        self.save("old.json", self.other_run("b", {"gprof.clockId": "other", "gprof.originRealNs": 0}))
        result = self.gprofctl("combine", self.save("new.json", self.export()), "old.json", "-o", "-", status=1)
        self.assertIn("365 days", result.stderr)

    def test_a_pattern_finds_the_files_and_names_the_output(self):
        for name in "S10", "S9", "P500":
            self.save(f"a[1]-{name}.json", self.other_run(name))
        for name in "C", "P", "S1x", "X1", "P1.json":
            self.save(f"a[1]-{name}.json", b"not to be read")
        for _ in range(2):
            self.gprofctl("combine", "a[1]-%p.json")
            processes = json.loads((self.dir / "a[1]-C.json").read_bytes())["gprof"]["processes"]
            self.assertEqual([process["id"] for process in processes[::3]], ["P500-0", "S9-0", "S10-0"])

        self.gprofctl("combine", "a[1]-%p.json", "-e", "folded")
        self.assertIn("on_draw", (self.dir / "a[1]-C.folded").read_text())
        self.gprofctl("combine", "a[1]-%p.json", "-o", "b-%p.json.gz")
        self.assertEqual(len(gecko.load(self.dir / "b-C.json.gz").processes), 9)
        self.assertIn("No file matches “b-%p.json”", self.gprofctl("combine", "b-%p.json", status=1).stderr)
        self.assertIn("-o FILE", self.gprofctl("combine", "a[1]-S9.json", status=2).stderr)

    def test_a_bad_input_stops_it_unless_skipped(self):
        self.save("good.json", self.export())
        self.save("cut.json", self.export()[:-99])
        out = self.save("out.json", b"earlier")
        self.assertRegex(
            self.gprofctl("combine", "good.json", "cut.json", "-o", out, status=1).stderr, "cut.json.*truncated"
        )
        self.gprofctl("combine", "cut.json", "--skip-bad", "-o", out, status=1)
        self.assertEqual(out.read_bytes(), b"earlier")
        self.assertRegex(
            self.gprofctl("combine", "cut.json", "good.json", "--skip-bad", "-o", out).stderr, "Skipping.*cut.json"
        )
        self.assertEqual(len(gecko.load(out).processes), 3)


tap.main()
