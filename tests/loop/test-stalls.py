import os
import signal
import time
from pathlib import Path

import scenes
import tap
from scenes import SOME_WAYS, WAYS, in_ways, own_stalls


def read_pid(process):
    return int(process.stdout.readline().split()[1])


def order(process, letter):
    print(letter, end="", file=process.stdin, flush=True)


def continue_later(pid):
    tap.wait_until(lambda: "(stopped)" in Path(f"/proc/{pid}/status").read_text(), "the stop")
    time.sleep(0.4)
    os.kill(pid, signal.SIGCONT)


class Stalls(scenes.TestCase):
    @in_ways(WAYS)
    def test_the_report_finds_exactly_the_planted_stalls(self, way):
        profile = self.play(way, "loops", "stutter")
        self.assertPlantedStalls(profile, self.path, scenes.watcher_delay(profile))

    @in_ways(SOME_WAYS)
    def test_the_same_wait_in_turn_after_turn_explains_each_stall(self, way):
        self.play(way, "loops", "repeating")
        stalls = [row for row in self.report()["stalls"]["list"] if row["duration_ms"] >= 200]
        self.assertEqual([row["cause"] for row in stalls], ["sleep"] * 5, stalls)

    @in_ways(SOME_WAYS)
    def test_an_idle_loop_has_no_stall_even_if_stopped(self, way):
        process = self.start(way, "loops", "servant")
        pid = read_pid(process)
        time.sleep(0.3)
        os.kill(pid, signal.SIGSTOP)
        continue_later(pid)
        main = self.finish(process).main
        self.assertEqual(own_stalls(main), [])
        self.assertGreater(main.ms("idle"), 250)

    @in_ways(WAYS)
    def test_a_stop_in_a_turn_is_a_gap_and_no_stall(self, way):
        process = self.start(way, "loops", "servant")
        pid = read_pid(process)
        for _ in range(2):
            # Long enough for the watcher to begin a long sleep.
            time.sleep(0.1)
            order(process, "s")
            continue_later(read_pid(process))
            read_pid(process)
        main = self.finish(process).main
        self.assertEqual(own_stalls(main), [])
        self.assertEqual([gap.end - gap.start > 300 for gap in main.markers_named("Process stopped")], [True, True])

    @in_ways(SOME_WAYS)
    def test_a_step_of_the_wall_clock_changes_nothing(self, way):
        for step in 100000, -100000:
            profile = self.play(way, "loops", "clock-step", {"STEP": step})
            self.assertEqual([stall.data["source"] for stall in own_stalls(profile.main)], ["holder"])
            self.assertLess(profile.end - profile.start, 1000 * tap.TIMEOUT)


tap.main()
