"""Hosts in sandboxes and under limits."""

import hosts
import recording
import tap

CONFINE = hosts.BUILT / "confine"
once_each = hosts.in_ways(lambda way: way.tick == "timer")


class Confinement(hosts.TestCase):
    def complaint(self, *through, tick=None):
        """What is said when there can be no profile. The program itself must run to its end."""
        env = self.environment(tick=tick)
        if self.way.is_linked:
            argv, env = [*through, hosts.BUILT / "linked"], {**env, "OWN_PROFILE": "own.json"}
        else:
            argv = [tap.GPROFCTL, "record", "--tick", env["GPROF_TICK"], "--", *through, hosts.BUILT / "guest"]
        result = self.command(*argv, "just_work", env=env)
        self.assertIn("ordinary_work", result.stdout)
        return result.stderr

    @once_each
    def test_under_a_filter_timers_stand_in_for_perf(self):
        for how in ("refuse-perf", "kill-for-perf"):
            self.assert_sampled(self.play("just_work", through=(CONFINE, how), tick="auto"))

    @once_each
    def test_a_tick_source_that_is_refused_is_named(self):
        self.assertIn("refuses CPU timers", self.complaint(CONFINE, "refuse-timers"))
        if "perf" in recording.TICKS or self.way.is_linked:
            self.assertIn("refuses perf ticks", self.complaint(CONFINE, "refuse-perf", tick="perf"))

    @hosts.in_ways(lambda way: way.tick == "perf")
    def test_perf_ticks_work_without_timers(self):
        self.assert_sampled(self.play("just_work", through=(CONFINE, "refuse-timers")))

    @hosts.preloaded
    def test_without_a_thread_of_ours_running_time_is_still_sampled(self):
        profile = self.play("just_work", "and-wait", through=(CONFINE, "refuse-threads"))
        self.assert_sampled_in_full_mode(profile)
        self.assertIn("no-watcher", hosts.warnings(profile))

    @hosts.linked
    def test_a_kernel_without_memfd_or_close_range_will_do(self):
        self.assert_sampled(self.play("just_work", through=(CONFINE, "old-kernel")))

    @hosts.in_every_way
    def test_without_proc_running_time_is_still_sampled(self):
        # The loader needs /proc for $ORIGIN.
        env = {"LD_LIBRARY_PATH": tap.BUILD_DIR / "gather"}
        profile = self.play("just_work", through=(CONFINE, "no-proc"), env=env)
        self.assert_sampled_in_full_mode(profile)
        self.assertIn("no-proc", hosts.warnings(profile))

    @hosts.in_every_way
    def test_a_limit_on_file_sizes_costs_at_most_some_of_the_ring(self):
        profile = self.play("just_work", through=("prlimit", "--fsize=8000000"))
        self.assert_sampled(profile)
        self.assertEqual("smaller-ring" in hosts.warnings(profile), not self.way.is_linked)

    @hosts.preloaded
    def test_a_limit_that_no_ring_fits_is_named(self):
        self.assertIn("File too large", self.complaint("prlimit", "--fsize=1000"))

    @once_each
    def test_a_lack_of_address_space_is_named(self):
        complaint = self.complaint("prlimit", "--as=1000000000", "env", "GPROF_BUFFER_SIZE=2G")
        self.assertIn("Cannot map the ring", complaint)

    @hosts.in_every_way
    def test_without_locked_memory_threads_are_still_sampled(self):
        powerless = ("setpriv", "--bounding-set=-all") if recording.AS_USER else ()
        profile = self.play("crowd_the_cores", "100", through=("prlimit", "--memlock=0", *powerless))
        self.assert_sampled_in_full_mode(profile, "sixty")

    @hosts.in_every_way
    def test_under_a_limit_on_timers_the_host_gets_its_own(self):
        profile = self.play("make_timers_among_many_threads")
        self.assert_sampled(profile)
        if hosts.SAMPLES_ALL:
            self.assertIn("few-timers", hosts.warnings(profile))

    if recording.AS_USER:  # Only root can join groups.

        @once_each
        def test_a_long_list_of_groups_hides_nothing_that_proc_says_after_it(self):
            groups = ",".join(map(str, range(1000000, 1002000)))
            profile = self.play("just_work", through=("setpriv", "--groups", groups))
            threads = next(series for series in profile.series if series.name == "Threads")
            self.assertEqual(set(threads.values), {1})

    def test_under_valgrind_the_program_is_left_alone_and_the_reason_is_given(self):
        argv = ("valgrind", "-q", "--error-exitcode=9", hosts.BUILT / "plain-linked", "just_work")
        for starter in (("env", "OWN_PROFILE=own.json"), (tap.GPROFCTL, "record", "--")):
            result = self.command(*starter, *argv)
            self.assertIn("ordinary_work", result.stdout)
            self.assertIn("Cannot record under valgrind", result.stderr)
            self.assertNotRegex(result.stderr, r"(?m)^(==|--)\d+(==|--)")

    @hosts.in_every_way
    def test_a_process_that_is_not_dumpable_has_stalls_and_says_why_waits_lack_stacks(self):
        profile = self.play("stall_while_not_dumpable")
        thread = recording.main_thread(profile)
        self.assertIn("not-dumpable", hosts.warnings(profile))
        self.assertTrue(any(stall.end - stall.start >= 300 for stall in thread.markers_named("Stall")))
        self.assertGreater(thread.ms("blocked"), 100)
        self.assert_sampled(profile)


tap.main()
