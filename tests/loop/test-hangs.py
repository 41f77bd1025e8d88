import gecko
import recording
import scenes
import tap
from scenes import SOME_WAYS, own_stalls

LINKED, UNAWARE = SOME_WAYS
# A sleeping thread is seen by the watcher, and a busy one by its own ticks.
MANNERS = [(LINKED, {}), (UNAWARE, {"BUSY": 1})]
UNTIMED = [(way, {**env, "GPROF_PROBES": "-all"}) for way, env in MANNERS]


class Hangs(scenes.TestCase):
    def assertStall(self, scene, source, callback, is_unfinished, manners=MANNERS):
        for way, env in manners:
            with self.subTest(scene, **way._asdict(), **env):
                profile = self.play(way, "hangs", scene, env)
                (stall,) = own_stalls(profile.main)
                row = max(self.report()["stalls"]["list"], key=lambda row: row["duration_ms"])
                self.assertEqual((row["source"] or "", row["callback"]), (source, callback))
                self.assertEqual(row["unfinished"], is_unfinished)
                if is_unfinished:
                    self.assertGreater(stall.end - stall.start, 550)
                else:
                    self.assertNear(stall.end - stall.start, profile.clocks["hold"].wall, scenes.watcher_delay(profile))

    def assertNoStall(self, scene, manners=MANNERS):
        for way, env in manners:
            with self.subTest(scene, **way._asdict(), **env):
                profile = self.play(way, "hangs", scene, env)
                self.assertGreater(profile.clocks["hold"].wall, 250)
                self.assertEqual(own_stalls(profile.main), [])

    def test_a_hang_is_found_in_any_source(self):
        self.assertStall("bare", "bare", "hang_in_dispatch", True)
        self.assertStall("crowd", "crowd", "hang_in_callback", True)

    def test_a_source_has_its_name_after_thousands_of_others(self):
        name = "the last of the many sources that this program has named"
        self.assertStall("many-names", name, "hold_in_callback", False)
        self.assertStall("many-names-hang", name, "hang_in_callback", True)

    def test_a_hang_between_dispatches_is_found(self):
        self.assertStall("destroy", "", "hang_in_destroy", True)
        self.assertStall("check", "", "hang_in_check", True)

    def test_a_prepare_function_is_part_of_the_turn(self):
        self.assertStall("prepare", "", "hang_in_prepare", True)
        self.assertStall("slow-prepare", "", "hold_in_prepare", False)

    def test_stalls_need_no_probe(self):
        self.assertStall("bare", "bare", "hang_in_dispatch", True, UNTIMED)
        self.assertStall("nested", "inner", "hold_in_callback", False, UNTIMED)

    def test_an_untimed_dispatch_that_quits_the_loop_is_a_stall(self):
        self.assertStall("bare-quitting", "bare", "hold_and_quit", False, MANNERS + UNTIMED)

    def test_the_innermost_dispatch_is_blamed(self):
        self.assertStall("nested", "inner", "hold_in_callback", False)

    def test_a_dispatch_that_was_jumped_out_of_is_not_blamed(self):
        self.assertStall("caught", "catcher", "catch_and_hold", False)
        self.assertStall("caught-hang", "catcher", "catch_and_hang", True)
        self.assertStall("after-jump", "later", "hold_in_callback", False)

    def test_work_after_the_loop_is_no_stall(self):
        self.assertNoStall("left-by-jump")
        self.assertNoStall("left-for-another")
        self.assertNoStall("left-before", [(LINKED, {})])

    def test_a_hang_from_before_the_recording_is_found(self):
        self.assertStall("frozen", "freezer", "hang_in_callback", True, [(LINKED, {}), (LINKED, {"BUSY": 1})])

    def test_a_context_may_be_freed_during_a_start(self):
        self.assertStall("freed-context", "survivor", "hold_in_callback", False, [(LINKED, {})])

    def test_two_loops_have_their_own_stalls(self):
        folder = self.dir / "stalls"
        process = self.start(LINKED, "hangs", "two-loops", {"GPROF_STALL_DIR": folder})
        profile = gecko.load(tap.wait_until(lambda: min(folder.glob("*.json.gz"), default=None), "a saved stall"))
        self.finish(process)
        (first,), (second,) = own_stalls(recording.main_thread(profile)), own_stalls(profile.thread("second"))
        self.assertEqual((first.data["source"], first.phase), ("first", "unfinished"))
        self.assertEqual((second.data["source"], second.phase), ("second", "interval"))
        self.assertGreaterEqual(second.start - first.start, 200)
        self.assertGreaterEqual(second.end - second.start, 300)
        self.assertGreater(first.end, second.end)


tap.main()
