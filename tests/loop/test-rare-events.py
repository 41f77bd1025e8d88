import scenes
import tap
from scenes import SOME_WAYS, in_ways, ms_in


class RareEvents(scenes.TestCase):
    @in_ways(SOME_WAYS)
    def test_a_sleep_that_the_kernel_counts_as_a_wait_for_a_cpu_is_still_blocked(self, way):
        profile = self.play(way, "rare-events", "miscounted")
        clocks = profile.clocks["sleep_miscounted"]
        self.assertNear(ms_in(profile.main, "sleep_miscounted", "blocked"), 600, clocks.wall - 600)

    @in_ways(SOME_WAYS)
    def test_a_wait_for_a_cpu_stays_in_its_stall_when_the_watcher_is_late(self, way):
        profile = self.play(way, "rare-events", "starved")
        clocks = profile.clocks["compute_unwatched"]
        (stall,) = [m for m in profile.main.markers_named("Stall") if m.data["callback"] == "compute_unwatched"]
        self.assertGreater(clocks.runnable, 50)
        self.assertGreater(scenes.ms_within(profile.main, "runnable", stall.start, stall.end), 0.85 * clocks.runnable)

    @in_ways(SOME_WAYS)
    def test_the_last_wait_does_not_take_the_time_until_the_end(self, way):
        profile = self.play(way, "rare-events", "ending")
        clocks = profile.clocks["sleep_last"]
        self.assertNear(ms_in(profile.main, "sleep_last", "blocked"), 600, clocks.wall - 600)
        self.assertGreater(profile.main.ms("idle") + profile.main.ms("runnable"), 400)

    def assertOneSleep(self, profile, function, planted_ms):
        waits = [s for s in profile.main.samples if function in s.stack and s.state == "blocked"]
        slack = scenes.watcher_delay(profile) + profile.clocks[function].wall - planted_ms
        self.assertAlmostEqual(sum(s.ms for s in waits), planted_ms, delta=slack)
        self.assertLessEqual(len(waits), 2)

    @in_ways(SOME_WAYS)
    def test_a_long_wait_does_not_take_the_unexplained_time_before_it(self, way):
        profile = self.play(way, "rare-events", "napping")
        self.assertOneSleep(profile, "sleep_second", 900)
        self.assertGreater(sum(s.ms for s in profile.main.samples if s.stack == ("[blocked]",)), 60)

    @in_ways(SOME_WAYS)
    def test_a_tick_tells_two_waits_apart_when_the_watcher_is_late(self, way):
        profile = self.play(way, "rare-events", "changing")
        self.assertOneSleep(profile, "sleep_first", 200)
        self.assertOneSleep(profile, "sleep_second", 900)

    @in_ways(SOME_WAYS)
    def test_a_wake_in_the_middle_of_an_inspection_names_its_thread(self, way):
        waits = self.play(way, "rare-events", "waking").main.markers_named("Wait")
        self.assertEqual([wait.data.get("holder-name") for wait in waits if wait.data["kind"] == "condition"],
                         ["signaller"])

    @in_ways(SOME_WAYS)
    def test_a_slow_page_fault_is_no_stop(self, way):
        main = self.play(way, "rare-events", "faulting").main
        self.assertEqual(main.markers_named("Process stopped"), [])
        (stall,) = [m for m in main.markers_named("Stall") if m.data["callback"] == "sleep_beside_faults"]
        self.assertGreaterEqual(stall.end - stall.start, 1200)

    @in_ways(SOME_WAYS)
    def test_load_is_no_stop(self, way):
        main = self.play(way, "rare-events", "loaded").main
        self.assertEqual(main.markers_named("Process stopped"), [])
        (stall,) = [m for m in main.markers_named("Stall") if m.data["callback"] == "sleep_beside_load"]
        self.assertGreaterEqual(stall.end - stall.start, 900)

    @in_ways(SOME_WAYS)
    def test_a_stop_is_found_that_comes_as_the_watcher_counts_its_sleeps(self, way):
        gaps = self.play(way, "rare-events", "stopping").main.markers_named("Process stopped")
        self.assertEqual([gap.end - gap.start > 300 for gap in gaps], [True, True])

    @in_ways(SOME_WAYS)
    def test_a_wait_that_begins_during_a_slow_fork_gets_its_stack(self, way):
        profile = self.play(way, "rare-events", "forking")
        clocks = profile.clocks["sleep_beside_fork"]
        self.assertNear(ms_in(profile.main, "sleep_beside_fork", "blocked"), 1000, clocks.wall - 1000)


tap.main()
