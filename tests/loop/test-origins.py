import re

import gecko
import profiler_cli
import scenes
import tap
from scenes import SOME_WAYS, WAYS, in_ways

SOURCE = (tap.SOURCE_DIR / "tests/loop/origins.c").read_text()
CULPRIT = "on_tag_renamed, origins.c:%d" % (SOURCE[:SOURCE.index("the culprit's line")].count("\n") + 1)
CHAIN = [("idle", "on_tag_renamed"), ("task", "start_loading"), ("idle", "on_click"), ("timeout", "run_loop")]


def range_from_last_stall(profile, ms):
    """From MS before that stall's end, however long the program then took to exit."""
    stall = [m for m in profile.main.markers_named("Stall") if m.data["callback"] == "rebuild_index"][-1]
    return f"--range=-{profile.end - stall.end + ms:.3f}ms.."


def list_steps(origin):
    return [(step["kind"], step["function"]) for step in origin["steps"]]


class Origins(scenes.TestCase):
    def find_origin(self, path=None, callback="rebuild_index"):
        """That of the callback's long stall. A loaded machine can add short ones."""
        groups = [group for group in self.report(path)["stalls"]["groups"] if group["callback"] == callback]
        return max(groups, key=lambda group: group["worst_ms"])["origins"][0]

    def assertChain(self, path=None):
        origin = self.find_origin(path)
        self.assertEqual((list_steps(origin), origin["whole"]), (CHAIN, True))
        return origin

    @in_ways(WAYS)
    def test_of_two_places_that_queue_a_callback_the_one_that_stalled_is_named(self, way):
        profile = self.play(way, "origins", "two-places")
        self.assertEqual(profile.metadata("probe/origins"), "on")
        self.assertEqual(list_steps(self.find_origin()), [("idle", "on_tag_renamed"), ("timeout", "run_loop")])
        self.assertIn(f"queued by {CULPRIT})", " ".join(finding["text"] for finding in self.report()["verdict"]))
        text = self.gprofctl("report", self.path).stdout
        self.assertRegex(text, rf"\n    queued by {CULPRIT}\n      before that, queued by run_loop")
        self.assertNotIn("by on_note_opened", text)

    @in_ways(WAYS)
    def test_a_chain_leads_through_a_task_with_its_times(self, way):
        profile = self.play(way, "origins", "chain")
        task = self.assertChain()["steps"][1]
        self.assertNotIn("start_bystander", [frame["name"] for frame in task["stack"]])
        self.assertNear(task["running_ms"], profile.clocks["sleep_on_worker"].wall, scenes.watcher_delay(profile))
        # The three follow one another, from the task's creation to its callback.
        callback = self.find_origin()["steps"][0]
        total = task["queued_ms"] + task["running_ms"] + task["waiting_ms"]
        self.assertNear(total, callback["time_ms"] - task["time_ms"])
        self.assertGreater(task["queued_ms"], 1)
        self.assertGreater(task["waiting_ms"], 1)
        self.gprofctl("report", self.path, "--fail-if", "marker:Task running.total>30ms", status=1)

    @in_ways(SOME_WAYS)
    def test_a_callback_that_queues_itself_is_one_step(self, way):
        self.play(way, "origins", "requeue")
        origin = self.find_origin()
        self.assertEqual([(step["function"], step["repeats"]) for step in origin["steps"]],
                         [("on_tag_renamed", 0), ("requeue", 99), ("run_loop", 0)])

    @in_ways(SOME_WAYS)
    def test_an_origin_on_another_thread_is_there_even_after_its_end(self, way):
        profile = self.play(way, "origins", "thread")
        self.gprofctl("convert", self.path, range_from_last_stall(profile, 50), "-o", self.dir / "last.json")
        self.assertIn(f"queued by {CULPRIT}, on thread renamer", self.gprofctl("report", self.dir / "last.json").stdout)

    @in_ways(WAYS)
    def test_an_unfinished_stall_has_its_origin(self, way):
        profile = self.play(way, "origins", "hang")
        self.assertEqual(profile.main.markers_named("Stall")[-1].phase, "unfinished")
        self.assertEqual(list_steps(self.find_origin(callback="exit_in_stall"))[0], ("idle", "queue_hang"))
        self.assertIn("queued by queue_hang", self.report()["verdict"][0]["text"])

    def test_an_origin_outlives_the_ring_and_a_flood_of_sources(self):
        profile = self.play(WAYS[0], "origins", "recycled", {"GPROF_BUFFER_SIZE": "256K"})
        origin = self.find_origin()
        self.assertEqual(list_steps(origin), [("idle", "make_late_source"), ("timeout", "run_loop")])
        self.assertLess(origin["steps"][0]["time_ms"], profile.main.markers_named("Filler")[0].start)
        self.assertLess(len(profile.main.markers_named("Filler")), 200000)

    def test_a_source_from_before_the_recording_has_an_unknown_origin(self):
        self.play(WAYS[0], "origins", "unknown")
        self.assertEqual(self.find_origin()["steps"], [])
        self.assertIn("the origin of its source is unknown", self.gprofctl("report", self.path).stdout)

    def test_without_the_probe_nothing_is_said(self):
        profile = self.play(WAYS[-1], "origins", "chain", {"GPROF_PROBES": "-origins"})
        self.assertEqual(profile.main.markers_named("Origin"), [])
        self.assertEqual({len(group["origins"]) for group in self.report()["stalls"]["groups"]}, {0})

    def test_a_chain_stays_whole_in_derived_profiles(self):
        profile = self.play(WAYS[-1], "origins", "chain")
        for name, words in {
            "selected": ["convert", range_from_last_stall(profile, 100)],
            "redacted": ["convert", "-O", "redact=true"],
            "with-ids": ["convert", "-O", "flow-ids=true"],
            "combined": ["combine", self.dir / "selected.json"],
        }.items():
            with self.subTest(name):
                self.gprofctl(*words, self.path, "-o", self.dir / f"{name}.json")
                gecko.load(self.dir / f"{name}.json")
                self.assertChain(self.dir / f"{name}.json")
        # Release 1.0 refuses any other.
        self.assertLessEqual(set(re.findall(r'"format":"([^"]*)"', self.path.read_text())),
                             {"integer", "decimal", "bytes", "duration", "string", "file-path"})

    def test_the_firefox_profiler_finds_a_flow_by_its_id(self):
        stall = self.play(WAYS[-1], "origins", "two-places").main.markers_named("Stall")[-1]
        for name, option in ("ids", "flow-ids=true"), ("raw", "layout=raw"):
            self.gprofctl("convert", self.path, "-O", option, "-o", self.dir / f"{name}.json")
            found = profiler_cli.Viewer(self, f"{name}.json").ask(
                "thread", "markers", "--thread", "t-0", "--list", "--search", f"{stall.data['origin']}@0")
            self.assertEqual(sorted(marker["name"] for marker in found["flatMarkers"]), ["Dispatch", "Origin", "Stall"])

    @in_ways(SOME_WAYS)
    def test_a_child_that_is_forked_while_sources_are_made_runs(self, way):
        self.play(way, "origins", "fork")
        self.assertEqual(list_steps(self.find_origin())[0], CHAIN[0])

    @in_ways(SOME_WAYS)
    def test_a_program_without_pie_may_take_the_addresses_of_functions(self, way):
        self.play(way, "origins-no-pie", "addresses")
        self.assertChain()

    @in_ways(SOME_WAYS)
    def test_each_block_goes_back_to_its_own_allocator(self, way):
        for library in "libjemalloc.so", "libtcmalloc_minimal.so", "libmimalloc.so", "libasan.so.8":
            with self.subTest(library):
                env = {"LD_PRELOAD": library, "ASAN_OPTIONS": "detect_leaks=0:verify_asan_link_order=0"}
                self.assertIn(library, self.play(way, "origins", "addresses", env).output)
                # Under “record”, AddressSanitizer's own poll() hides the loop.
                if way.kind == "linked" or "asan" not in library:
                    self.assertChain()


tap.main()
