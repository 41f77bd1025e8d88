"""Every format, read by its real viewer, has the profile's times.

To check any Gecko file: GPROF_TEST_PROFILE=FILE test-consumers.py Recording
"""

import json
import os
import re
import shutil
import tempfile
from collections import Counter
from pathlib import Path

import gecko
import tap
import viewers

WRITE_FIXTURE = tap.BUILD_DIR / "tests/support/write-fixture"
TABLE_ROWS = 200
SUFFIXES = {"chrome": "trace.json", "pprof": "pb", "folded": "folded", "flamegraph": "html", "sysprof": "syscap"}
WAIT_LEAVES = {"[waiting for a CPU]": "runnable", "[blocked": "blocked", "[before the profiler": "blocked", "[idle]": "idle"}
SYSPROF_WAITS = {"Waiting for a CPU": "runnable", "Blocked": "blocked", "Idle": "idle"}


def original_name(name):
    """Undoes the escapes, and drops what tells functions of one name apart."""
    name = re.sub(r"(?<=.) \[[^][]+\](?= #\d+$|$)| #\d+$", "", name)
    return re.sub(r"\\x(..)|\\u(202.)", lambda match: chr(int(match[1] or match[2], 16)), name)


def sum_by_state(times):
    """TIMES are those of leaves, whose names tell the state."""
    sums = Counter()
    for name, time in times.items():
        sums[next((state for leaf, state in WAIT_LEAVES.items() if name.startswith(leaf)), "running")] += time
    return sums


class Agreement:
    """Converts the Gecko file that `make_profile` writes, and compares what each viewer shows with it."""

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="gprof-test-")))
        source = cls.folder / "profile.json"
        cls.make_profile(source)
        cls.expected = viewers.read_gecko(source)
        cls.files = {name: cls.folder / f"out.{suffix}" for name, suffix in SUFFIXES.items()}
        cls.files["pprof"] = cls.folder / "out.pb.gz"
        viewers.run(tap.GPROFCTL, "convert", source, *(f"--output={path}" for path in cls.files.values()))
        viewers.run(tap.GPROFCTL, "convert", source, "-o", cls.folder / "wall.folded", "-O", "time=wall")
        viewers.run(tap.GPROFCTL, "convert", source, "-o", cls.folder / "cpu.trace.json", "-O", "time=cpu")
        cls.seen = viewers.read_in_viewers(
            devtools=("devtools", cls.files["chrome"]),
            devtools_cpu=("devtools", cls.folder / "cpu.trace.json"),
            speedscope=("speedscope", cls.files["chrome"]),
            folded=("speedscope", cls.files["folded"]),
            folded_wall=("speedscope", cls.folder / "wall.folded"),
            page=("flamegraph", cls.files["flamegraph"]),
        )

    def assert_times(self, seen, expected, slack=0.05):
        """Each function has its time within SLACK milliseconds, which covers rounding to microseconds."""
        seen = sorted((original_name(name), time) for name, time in seen.items() if time > 0)
        expected = sorted(expected)
        self.assertTrue(expected)
        self.assertEqual([name for name, _ in seen], [name for name, _ in expected])
        for (name, time), (_, expected_time) in zip(seen, expected):
            self.assertAlmostEqual(time, expected_time, delta=slack, msg=name)

    def test_devtools_has_each_threads_time(self):
        self.assert_times(viewers.sum_tracks(self.seen["devtools"]), self.expected.wall)
        self.assert_times(viewers.sum_tracks(self.seen["devtools_cpu"]), self.expected.cpu)
        self.assertEqual(sum(bool(track["self"]) for track in self.seen["devtools"]["tracks"]), self.expected.n_tracks)

    def test_devtools_has_every_marker(self):
        names = [name for name, _ in self.seen["devtools"]["markers"]]
        for name, count in Counter(self.expected.marker_names).items():
            self.assertEqual(sum(seen.endswith(f": {name}") for seen in names), count, name)

    def test_speedscope_has_the_traces_time(self):
        self.assert_times(viewers.sum_tracks(self.seen["speedscope"]), self.expected.wall)
        self.assertEqual(len(self.seen["speedscope"]["tracks"]), self.expected.n_tracks)

    def test_speedscope_has_the_folded_time(self):
        self.assert_times(viewers.sum_tracks(self.seen["folded"]), self.expected.cpu)
        self.assert_times(viewers.sum_tracks(self.seen["folded_wall"]), self.expected.wall)

    def test_pprof_has_cpu_and_wall_time(self):
        self.assert_times(viewers.pprof_self_times(self.files["pprof"]), self.expected.cpu)
        self.assert_times(viewers.pprof_self_times(self.files["pprof"], "-sample_index=wall"), self.expected.wall)

    def test_the_page_has_cpu_and_wall_time(self):
        self.assertEqual(self.seen["page"]["errors"], [])
        for view in "cpu", "wall":
            seen = {name: time for name, time, _ in self.seen["page"][view]}
            # A full table ends somewhere among the functions that tie with its last row.
            least = min(seen.values()) + 0.001 if len(seen) == TABLE_ROWS else 0
            expected = [row for row in getattr(self.expected, view) if row[1] > least]
            self.assert_times({name: time for name, time in seen.items() if time > least}, expected)

    def test_sysprof_has_cpu_time_as_samples_and_waits_as_marks(self):
        frames = viewers.sysprof(self.files["sysprof"])
        interval = self.expected.interval
        times = Counter()
        for _, _, leaf, *_ in frames["sample"]:
            times[leaf] += interval
        self.assert_times(times, self.expected.rounded_cpu)

        waits = [int(mark[2]) / 1e6 for mark in frames["mark"] if mark[0] in SYSPROF_WAITS]
        waited = sum(time for _, time in self.expected.wall) - sum(time for _, time in self.expected.cpu)
        self.assertAlmostEqual(sum(waits), waited, delta=0.05)


class FixtureAgreement(Agreement):
    @classmethod
    def make_profile(cls, path):
        path.write_text(viewers.run(WRITE_FIXTURE, cls.fixture, "gecko"))


class Full(FixtureAgreement, tap.TestCase):
    fixture = "full"

    def test_each_format_keeps_the_states(self):
        threads = gecko.load(self.folder / "profile.json").threads
        expected = {state: sum(thread.ms(state) for thread in threads) for state in ("running", *SYSPROF_WAITS.values())}
        # Otherwise one state could pass for another.
        self.assertEqual(len({round(time) for time in expected.values()} - {0}), 4)

        seen = {name: sum_by_state(viewers.sum_tracks(self.seen[name])) for name in ("devtools", "speedscope", "folded_wall")}
        seen["page"] = sum_by_state({name: time for name, time, _ in self.seen["page"]["wall"]})
        seen["pprof"] = {
            state: viewers.pprof_self_times(self.files["pprof"], "-sample_index=wall", f"-tagfocus=state=^{state}$").total()
            for state in expected
        }
        frames = viewers.sysprof(self.files["sysprof"])
        seen["sysprof"] = {
            state: sum(int(mark[2]) / 1e6 for mark in frames["mark"] if mark[0] == group)
            for group, state in SYSPROF_WAITS.items()
        } | {"running": len(frames["sample"]) * self.expected.interval}

        rounded = {**expected, "running": sum(time for _, time in self.expected.rounded_cpu)}
        for name, times in seen.items():
            for state, time in (rounded if name == "sysprof" else expected).items():
                self.assertAlmostEqual(times[state], time, delta=0.05, msg=f"{state} in {name}")

    def test_losses_are_in_every_format_or_are_printed(self):
        loss = "demo-app (100): Lost records (recycled, 120): The ring wrapped"
        self.assertIn(loss, viewers.pprof(self.files["pprof"], "-top"))
        self.assertIn(loss, str(viewers.sysprof(self.files["sysprof"])["log"]))
        self.assertIn(loss, str(json.loads(self.files["chrome"].read_text())["traceEvents"]))
        self.assertIn(loss, self.gprofctl("convert", self.folder / "profile.json", "-o", "out.folded").stderr)

    def test_pprof_has_lines_inlines_build_ids_and_labels(self):
        path = self.files["pprof"]
        self.assertRegex(viewers.pprof(path, "-top", "-lines"), r"50ms .* blend_pixel src/blend.h:2 \(inline\)")
        self.assertRegex(viewers.pprof(path, "-top"), r"File: demo-app\nBuild ID: 00112233445566778899aabb")
        self.assertRegex(viewers.pprof(path, "-top"), r" 2ms .* 14ms .* walk\n")
        for option, expected in (
            ("thread=pool", {"[unsampled]": 7}),
            ("pid=200", {"parse_file": 40}),
            ("state=runnable", {"[waiting for a CPU]": 4}),
            ("state=blocked", {"[blocked in read]": 16.5}),
            ("state=idle", {"[idle]": 59.5}),
        ):
            self.assertEqual(viewers.pprof_self_times(path, "-sample_index=wall", f"-tagfocus={option}"), expected)

    def test_speedscope_reads_pprof(self):
        seen = viewers.sum_tracks(viewers.read_in_viewers(pprof=("speedscope", self.files["pprof"]))["pprof"])
        self.assertEqual(seen.total(), 198)

    def test_the_trace_has_durations_payloads_and_counters(self):
        self.assertIn(["Main loop: Stall", 120.5], self.seen["devtools"]["markers"])
        events = json.loads(self.files["chrome"].read_text())["traceEvents"]
        starts = [event["ts"] - 5000000 for event in events if event["name"] == "Profile"]
        self.assertEqual(starts, [0, 10000, 80000, 20000, 100000])
        load = next(event["args"] for event in events if event["name"] == "io: load")
        self.assertEqual((load["fields"]["ratio"], load["stack"]), (0.25, "main [main.c] > read"))
        readings = [event["args"]["value"] for event in events if event["name"] == "Counter: queue length"]
        self.assertEqual(readings, [3, -1, 0, 42])

    def test_sysprof_has_the_time_line_threads_marks_and_counters(self):
        frames = viewers.sysprof(self.files["sysprof"])
        self.assertEqual(frames["span"], [["200000000"]])
        self.assertEqual([len({sample[column] for sample in frames["sample"]}) for column in (0, 1, -1)], [3, 5, 5])
        message = "late: 1, budget: 16.667 ms, thread: demo-app (100)"
        self.assertIn(["GTK", "Frame", "90000000", message], frames["mark"])
        self.assertIn(["99.7"], frames["counter"])

    def test_folded_threads_can_be_merged(self):
        lines = self.gprofctl("convert", self.folder / "profile.json", "-o", "-", "-e", "folded", "-O", "threads=false")
        self.assertIn("main [helper.c];parse_file 46000", lines.stdout.splitlines())


class Hostile(FixtureAgreement, tap.TestCase):
    fixture = "hostile"

    def test_no_control_character_reaches_a_terminal(self):
        for text in self.files["folded"].read_text(), viewers.pprof(self.files["pprof"], "-raw"):
            self.assertNotRegex(text, r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e]")

    def test_no_folded_line_looks_like_a_comparison(self):
        self.assertNotRegex(self.files["folded"].read_text(), r" \d+ \d+\n")

    def test_the_trace_is_strict_json(self):
        json.loads(self.files["chrome"].read_text(), parse_constant=self.fail)


class Long(FixtureAgreement, tap.TestCase):
    fixture = "long"

    def test_an_hours_wait_takes_no_room(self):
        for name, path in self.files.items():
            self.assertLess(path.stat().st_size, 50000 + 64 * self.expected.n_samples, name)


class Recording(Agreement, tap.TestCase):
    @classmethod
    def make_profile(cls, path):
        if "GPROF_TEST_PROFILE" in os.environ:
            shutil.copy(os.environ["GPROF_TEST_PROFILE"], path)
            return
        viewers.run(tap.GPROFCTL, "record", "-o", path, "--", tap.BUILD_DIR / "tests/consumers/workload")
        recorded = viewers.read_gecko(path)
        assert {"mix", "hash_blocks"} <= {name for name, _ in recorded.cpu}, recorded.cpu
        assert "round" in recorded.marker_names and recorded.n_tracks >= 2, recorded


class Edges(tap.TestCase):
    def export(self, fixture, exporter, env=None):
        path = self.dir / f"{fixture}.{SUFFIXES[exporter]}"
        path.write_bytes(self.command(WRITE_FIXTURE, fixture, exporter, env=env, text=False).stdout)
        return path

    def test_an_empty_profile_is_valid_in_every_format(self):
        self.assertEqual(self.export("empty", "folded").read_bytes(), b"")
        self.assertIn("Type: cpu", viewers.pprof(self.export("empty", "pprof"), "-top"))
        self.assertEqual(viewers.sysprof(self.export("empty", "sysprof"))["sample"], [])
        seen = viewers.read_in_viewers(trace=("devtools", self.export("empty", "chrome")))
        self.assertEqual(seen["trace"]["markers"], [["Profiler: Nothing was recorded", 0]])

    def test_devtools_has_an_arrow_from_an_origin_to_its_stall(self):
        profile, trace = self.dir / "profile.json", self.dir / "out.trace.json"
        self.gprofctl("record", "-o", profile, "--", tap.BUILD_DIR / "tests/loop/origins-unaware", "thread")
        self.gprofctl("convert", profile, "-o", trace)
        tids = {thread.name: thread.tid for thread in gecko.load(profile).threads}
        seen = viewers.read_in_viewers(trace=("devtools", trace))["trace"]
        ends = [end for start, end in seen["arrows"] if start == ["Flow: Origin", tids["renamer"]]]
        self.assertEqual({tid for _, tid in ends}, {tids["origins-unaware"]})
        # When the dispatch begins in the same microsecond, DevTools ends its arrow there too.
        self.assertIn("Flow: Stall", [name for name, _ in ends])

    def test_a_german_locale_changes_no_byte(self):
        german = self.german_locale()
        for fixture in "full", "hostile":
            for exporter in SUFFIXES:
                with self.subTest(fixture=fixture, exporter=exporter):
                    plain = self.export(fixture, exporter).read_bytes()
                    self.assertTrue(self.export(fixture, exporter, german).read_bytes() == plain)

    def test_sysprof_samples_stand_for_more_when_there_would_be_too_many(self):
        profile = json.loads(viewers.run(WRITE_FIXTURE, "long", "gecko"))
        samples = profile["threads"][0]["samples"]
        samples.update(stack=[None] * samples["length"], gprofState=None)
        (self.dir / "unsampled.json").write_text(json.dumps(profile))
        result = self.gprofctl("convert", "unsampled.json", "-o", "out.syscap")
        self.assertIn("each of its samples stands for 2 ms", result.stderr)
        # An hour and ten seconds, in frames of 48 bytes.
        self.assertAlmostEqual((self.dir / "out.syscap").stat().st_size, 3610000 / 2 * 48, delta=1000)


tap.main()
