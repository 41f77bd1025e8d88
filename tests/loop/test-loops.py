import profiler_cli
import scenes
import tap
from scenes import SOME_WAYS, WAYS, in_ways, ms_in, own_stalls


class Loops(scenes.TestCase):
    def assertOneStall(self, profile, thread, source, callback):
        (stall,) = own_stalls(thread)
        self.assertEqual((stall.data["source"], stall.data["callback"]), (source, callback))
        self.assertNear(stall.end - stall.start, profile.clocks["hold_loop"].wall, scenes.watcher_delay(profile))
        return stall

    @in_ways(WAYS)
    def test_running_blocked_and_idle_are_told_apart(self, way):
        profile = self.play(way, "loops", "states")
        main, clocks, slack = profile.main, profile.clocks, scenes.watcher_delay(profile)
        self.assertNear(ms_in(main, "compute", "running"), clocks["compute"].cpu, 8)
        self.assertNear(ms_in(main, "hold_loop", "blocked"), clocks["hold_loop"].wall, slack)
        self.assertNear(main.ms("idle"), 340, slack)
        self.assertNear(ms_in(main, "g_main_loop_run", "idle"), 340, slack)

    def test_the_firefox_profiler_finds_jank(self):
        profile = self.play(WAYS[-1], "loops", "states")
        self.assertTrue(all(s.event_delay == 0 for s in profile.main.samples if s.state == "idle"))
        markers = profiler_cli.Viewer(self, self.path).markers("t-0")
        janks = [marker["duration"] for marker in markers if marker["name"] == "Jank"]
        stall = own_stalls(profile.main)[-1]
        self.assertNear(min(janks, key=lambda ms: abs(ms - (stall.end - stall.start))), stall.end - stall.start)

    @in_ways(WAYS)
    def test_each_kind_of_source_is_named(self, way):
        profile = self.play(way, "loops", "sources")
        dispatches = profile.main.markers_named("Dispatch")
        slow = {m.data["source"]: m for m in dispatches if m.data["callback"] == "take_a_moment"}
        self.assertEqual(set(slow), {"an idle", "timeout", "a descriptor", "custom", "constant"})
        self.assertEqual(slow["an idle"].data["priority"], -7)
        self.assertGreaterEqual(min(marker.end - marker.start for marker in slow.values()), 5)
        self.assertLess(sum(marker.data["source"] == "quick" for marker in dispatches), 10)

        stall = max(self.report()["stalls"]["list"], key=lambda row: row["duration_ms"])
        self.assertEqual((stall["source"], stall["callback"]), ("on the heap", "hold_loop"))

    @in_ways(WAYS)
    def test_a_nested_loop_is_no_stall_but_what_follows_it_is(self, way):
        profile = self.play(way, "loops", "nested")
        self.assertOneStall(profile, profile.main, "dialog", "run_dialog")
        self.assertNear(ms_in(profile.main, "run_dialog", "idle"), 600, scenes.watcher_delay(profile))

    @in_ways([way for way in WAYS if way.kind == "linked"])
    def test_another_context_is_watched_on_request(self, way):
        profile = self.play(way, "loops", "contexts")
        self.assertEqual([stall.data["source"] for stall in own_stalls(profile.thread("watched"))], ["elsewhere"])
        self.assertGreater(profile.thread("watched").ms("idle"), 100)
        self.assertEqual(profile.thread("unwatched").markers, [])
        self.assertEqual(profile.thread("unwatched").ms("idle"), 0)

    @in_ways(SOME_WAYS)
    def test_an_own_poll_function_keeps_working(self, way):
        profile = self.play(way, "loops", "own-poll")
        self.assertOneStall(profile, profile.main, "holder", "hold_loop")

    @in_ways(SOME_WAYS)
    def test_the_time_after_the_loop_is_no_stall(self, way):
        self.assertEqual(own_stalls(self.play(way, "loops", "leaving").main), [])

    @in_ways(SOME_WAYS)
    def test_a_dispatch_that_quits_the_loop_is_a_stall(self, way):
        profile = self.play(way, "loops", "quitting")
        self.assertEqual(self.assertOneStall(profile, profile.main, "quitter", "hold_and_quit").phase, "interval")

    @in_ways(SOME_WAYS)
    def test_a_stall_lasts_through_all_the_dispatches_of_its_turn(self, way):
        (stall,) = own_stalls(self.play(way, "loops", "exiting").main)
        self.assertEqual(stall.data["source"], "leaver")
        self.assertGreaterEqual(stall.end - stall.start, 400)

    def test_a_pause_is_no_part_of_a_stall(self):
        profile = self.play(WAYS[0], "loops", "pausing")
        (stall,), (pause,) = own_stalls(profile.main), profile.main.markers_named("Profiler paused")
        self.assertGreaterEqual(stall.end - stall.start, 200)
        self.assertAlmostEqual(stall.end, pause.start, delta=0.01)

    @in_ways(SOME_WAYS)
    def test_the_threshold_can_be_raised_or_turned_off(self, way):
        for threshold in "1min", "0":
            main = self.play(way, "loops", "own-poll", {"GPROF_STALL": threshold}).main
            self.assertEqual(main.markers_named("Stall"), [])
            self.assertIn("holder", [marker.data["source"] for marker in main.markers_named("Dispatch")])


tap.main()
