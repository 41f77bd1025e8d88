import recording
import scenes
import tap
from scenes import SOME_WAYS, WAYS, in_ways, ms_in

SYSTEM_CALLS = {
    "wait_in_sleep": "clock_nanosleep",
    "wait_in_poll": "poll",
    "wait_in_read": "read",
    "wait_in_lock": "futex",
}


class Waits(scenes.TestCase):
    def check_kinds(self, way, program):
        profile = self.play(way, program, "kinds")
        for function, call in SYSTEM_CALLS.items():
            waits = [s for s in profile.main.samples if function in s.stack and s.stack[-1] == f"[blocked in {call}]"]
            clocks = profile.clocks[function]
            self.assertNear(sum(s.ms for s in waits), clocks.wall - clocks.runnable, scenes.watcher_delay(profile))
            self.assertLessEqual(len(waits), 2, function)
            for wait in waits:
                self.assertEqual(wait.stack[0], "_start")
                self.assertEqual(wait.stack[wait.stack.index(function) - 1], "play_kinds")
        self.assertNear(ms_in(profile.main, "compute", "running"), profile.clocks["compute"].cpu, 8)

        # A second of waiting on two threads does not drown a fifth of computing.
        self.assertEqual(max(self.report()["functions"], key=lambda row: row["self_ms"])["name"], "work_burn_ms")

    @in_ways(WAYS)
    def test_a_wait_is_one_sample_with_its_stack_and_call(self, way):
        self.check_kinds(way, "waits")

    @in_ways(SOME_WAYS)
    def test_so_it_is_with_frame_pointers(self, way):
        self.check_kinds(way, "waits-fp")

    @in_ways(SOME_WAYS)
    def test_neither_data_nor_a_call_that_is_over_passes_for_the_caller(self, way):
        samples = self.play(way, "waits-fp", "decoys").main.samples
        wait = max((s for s in samples if s.state == "blocked" and "wait_among_decoys" in s.stack), key=lambda s: s.ms)
        self.assertEqual(wait.stack[0], "_start")
        self.assertEqual(wait.stack[wait.stack.index("wait_among_decoys") - 1], "play_scene")

    @in_ways(SOME_WAYS)
    def test_a_wait_under_libffi_keeps_its_callers(self, way):
        waits = [s for s in self.play(way, "waits", "libffi").main.samples if "wait_under_libffi" in s.stack]
        self.assertGreater(sum(s.ms for s in waits if s.state == "blocked"), 300)
        for wait in waits:
            self.assertEqual(wait.stack[0], "_start")
            self.assertLessEqual({"play_libffi", "g_closure_invoke", "ffi_call"}, set(wait.stack))

    @in_ways(SOME_WAYS)
    def test_short_waits_add_up(self, way):
        profile = self.play(way, "waits", "naps")
        clocks = profile.clocks["play_naps"]
        asleep = clocks.wall - clocks.cpu - clocks.runnable
        # Waits that a watcher without a CPU has missed are counted, but have no stack.
        start = next(sample.time for sample in profile.main.samples if "play_naps" in sample.stack)
        missed = sum(s.ms for s in profile.main.samples if s.stack == ("[blocked]",) and s.time > start)
        self.assertNear(ms_in(profile.main, "nap", "blocked") + missed, asleep, 15)
        self.assertLess(missed, asleep / 2)

    @in_ways(SOME_WAYS)
    def test_waiting_for_a_cpu_is_neither_running_nor_blocked(self, way):
        profile = self.play(way, "waits", "crowded")
        clocks = profile.clocks["play_crowded"]
        self.assertGreater(clocks.runnable, 50)
        self.assertNear(ms_in(profile.main, "play_crowded", "running"), clocks.cpu, 8)
        self.assertNear(ms_in(profile.main, "play_crowded", "runnable"), clocks.wall - clocks.cpu, 30)

    @in_ways(SOME_WAYS)
    def test_the_waits_of_many_threads_add_up(self, way):
        profile = self.play(way, "waits", "many-threads")
        for function in ("fidget_in_sleep", "fidget_in_poll"):
            clocks = [each for name, each in profile.timings if name == function]
            asleep = sum(each.wall - each.cpu - each.runnable for each in clocks)
            self.assertEqual(len(clocks), 64)
            self.assertNear(sum(ms_in(thread, function, "blocked") for thread in profile.threads), asleep)

    @in_ways(SOME_WAYS)
    def test_a_wait_outlasts_the_ring(self, way):
        profile = self.play(way, "waits", "outlasting", {"GPROF_BUFFER_SIZE": "64K"})
        self.assertIn("recycled", recording.losses(profile))
        kept = profile.main.samples[-1].time - profile.main.samples[0].time
        self.assertGreaterEqual(ms_in(profile.thread("sleeper"), "wait_for_ever", "blocked"), 0.85 * kept)


tap.main()
