"""Hosts that handle, block and wait for signals."""

import hosts
import recording
import tap


class Handlers(hosts.TestCase):
    @hosts.in_every_way
    def test_sigprof_is_the_hosts(self):
        self.assert_sampled(self.play("use_sigprof"))

    @hosts.linked
    def test_an_earlier_handler_gets_its_own_signals_as_it_asked_and_no_ticks(self):
        profile = self.play("handle_our_signal_first")
        self.assert_sampled(profile)
        self.assertNotIn("signal-conflict", hosts.warnings(profile))

    @hosts.in_every_way
    def test_a_later_handler_gets_its_signals_and_the_conflict_is_reported(self):
        for variant in ("keep", "pass-on"):
            profile = self.play("handle_our_signal_later", variant)
            self.assertIn("signal-conflict", hosts.warnings(profile))
            self.assertIn("taken SIGURG", recording.main_thread(profile).unsampled)
            self.assertGreater(recording.main_thread(profile).cpu_ms, 0.9 * profile.figures["ordinary_work"])

    @hosts.in_every_way
    def test_sampling_goes_on_after_all_handlers_are_reset(self):
        for variant in ("default", "ignore", "restore"):
            self.assert_sampled(self.play("reset_all_handlers", variant))


class Masks(hosts.TestCase):
    def count_strays(self, scenario, variant, thread=recording.main_thread):
        profile = self.play(scenario, variant)
        self.assertIn("blocks SIGURG", thread(profile).unsampled)
        self.assertGreater(thread(profile).self_ms("running")[None], 100)
        return profile.figures["strays"]

    @hosts.in_every_way
    def test_a_thread_that_is_born_with_signals_blocked_gets_no_tick(self):
        for variant in ("sigwait", "signalfd"):
            self.assertEqual(self.count_strays("take_signals_on_a_thread", variant, lambda p: p.thread("taker")), 0)

    @hosts.in_every_way
    def test_a_thread_that_blocks_signals_and_rests_gets_one_tick_at_most(self):
        self.assertLessEqual(self.count_strays("wait_then_take_signals", "signalfd"), 1)

    @hosts.in_every_way
    def test_a_busy_thread_that_starts_taking_signals_is_disarmed(self):
        for variant in ("sigwait", "signalfd"):
            strays = self.count_strays("start_taking_signals", variant)
            print(f"# {self.way}, {variant}: {strays:.0f} stray ticks")
            # Linked, perf ticks go on until the recorder's thread has had a CPU. Without that there would be 120.
            self.assertLessEqual(strays, 1 if self.way.tick == "timer" else 40 if self.way.is_linked else 2)

    @hosts.in_ways(lambda way: way.tick == "perf")
    def test_waiting_for_another_signal_costs_no_samples(self):
        profile = self.play("wait_for_another_signal")
        with hosts.comparing_times():
            self.assertGreater(hosts.ms_in(profile, "ordinary_work"), 0.9 * profile.figures["ordinary_work"])


class Calls(hosts.TestCase):
    @hosts.in_every_way
    def test_no_sleep_is_cut_short(self):
        self.assert_sampled(self.play("sleep_without_retrying", interval="100us"))

    @hosts.in_every_way
    def test_errno_is_left_alone(self):
        self.assertGreater(hosts.ms_in(self.play("rely_on_errno"), "rely_on_errno"), 0)


tap.main()
