"""Hosts that rearrange their threads and descriptors. GPROF_TEST_THREADS sets how many threads are churned."""

import os

import hosts
import tap


class Threads(hosts.TestCase):
    @hosts.in_every_way
    def test_threads_that_return_exit_or_are_cancelled_leave_nothing_behind(self):
        # More than there are slots for.
        profile = self.play("churn_threads", os.environ.get("GPROF_TEST_THREADS", "2400"), buffer_size="128K")
        print(f"# {self.way}: {dict(profile.figures)}")
        self.assertEqual((profile.figures["timers"], profile.figures["descriptors"]), (1, 0))
        self.assertLess(profile.figures["mappings"], 20)
        self.assertLess(profile.figures["kilobytes"], 3000)
        self.assertGreater(profile.thread("last").total_ms()["ordinary_work"], 0)

    @hosts.in_every_way
    def test_a_process_whose_main_thread_exits_first_ends_with_its_output(self):
        profile = self.play_from_load("end_main_thread")
        if not self.way.is_linked:
            self.assert_sampled_in_full_mode(profile)
        self.assertGreater(profile.figures["ordinary_work"], 0)
        self.assertIn("no-watcher", hosts.warnings(profile))

    @hosts.preloaded
    def test_our_thread_does_not_keep_a_process_alive(self):
        self.assert_sampled(self.play("end_main_thread_behind_libc", status=None))


class Descriptors(hosts.TestCase):
    @hosts.in_every_way
    def test_reused_numbers_are_never_read_written_or_closed(self):
        profile = self.play_from_load("reuse_descriptors")
        if hosts.SAMPLES_ALL:
            self.assertGreater(profile.thread("worker").total_ms()["ordinary_work"], 0)
        if not self.way.is_linked:
            self.assertTrue(any(thread.markers_named("Stall") for thread in profile.threads))

    @hosts.in_every_way
    def test_the_lowest_free_number_is_never_taken(self):
        self.play("count_on_lowest_descriptor")


tap.main()
