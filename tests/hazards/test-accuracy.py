"""Compares profiles with the programs' own clocks."""

import hosts
import tap


class Accuracy(hosts.TestCase):
    @hosts.comparing_times()
    def assert_shares(self, profile, points):
        """Each function's share is within POINTS of the truth, and their total within a tenth."""
        truth = profile.figures
        found = {name: hosts.ms_in(profile, name) for name in truth}
        error = max(abs(100 * found[name] / sum(found.values()) - 100 * truth[name] / truth.total()) for name in truth)
        ratio = sum(found.values()) / truth.total()
        print(f"# {self.way}: shares within {error:.1f} points, total {100 * ratio:.1f}%")
        self.assertLessEqual(error, points, (found, truth))
        self.assertAlmostEqual(ratio, 1, delta=0.1)

    @hosts.in_every_way
    def test_a_split_of_60_30_10(self):
        self.assert_shares(self.play("split_three_ways"), 3)

    @hosts.in_ways(lambda way: not way.is_linked and hosts.SAMPLES_ALL)
    def test_more_busy_threads_than_cores(self):
        self.assert_shares(self.play("crowd_the_cores", "250"), 5)

    @hosts.preloaded
    def test_time_in_system_calls_goes_to_the_caller(self):
        self.assert_shares(self.play("spend_time_in_system_calls"), 5)

    @hosts.in_ways(lambda way: way == ("perf", False))
    def test_threads_of_two_milliseconds(self):
        self.assert_shares(self.play("work_on_brief_threads"), 10)

    @hosts.in_ways(lambda way: way != ("perf", False))
    def test_what_is_missed_of_brief_threads_is_unsampled_and_given_to_nobody(self):
        profile = self.play("work_on_brief_threads")
        brief, compute = hosts.ms_in(profile, "brief"), hosts.ms_in(profile, "compute")
        unsampled = hosts.unsampled_ms(profile)
        print(f"# {self.way}: brief {brief:.0f}, compute {compute:.0f}, unsampled {unsampled:.0f}, {profile.figures}")
        self.assertLess(compute, 1.1 * profile.figures["compute"])
        self.assertLess(brief, 1.1 * profile.figures["brief"])
        self.assertGreater(brief + compute + unsampled, 0.9 * profile.figures.total())

    @hosts.preloaded
    def test_work_in_step_with_the_interval(self):
        # Timers fire on the kernel's tick. At 250 Hz they would meet a period of 1 ms in one phase, and one of
        # 1.3 ms in only thirteen.
        period, length = (1, 1200) if self.way.tick == "perf" else (1.27, 6000)
        self.assert_shares(self.play("repeat_in_step", f"{period},{length}", interval=f"{period * 1000:.0f}us"), 5)

    @hosts.in_every_way
    def test_time_with_signals_blocked_is_unsampled_and_given_to_nobody(self):
        profile = self.play("block_signals_for_a_while")
        self.assertEqual(hosts.ms_in(profile, "work_unseen"), 0)
        self.assertGreater(hosts.unsampled_ms(profile), 0.8 * profile.figures["work_unseen"])
        self.assertLess(hosts.ms_in(profile, "ordinary_work"), 1.1 * profile.figures["ordinary_work"])
        # Sampling has begun again.
        self.assertGreater(hosts.ms_in(profile, "ordinary_work"), 0.5 * profile.figures["ordinary_work"])


tap.main()
