"""What the handler may call, and how much stack it may use."""

import re
import signal

import hosts
import tap

RECORDER = tap.BUILD_DIR / "libgprof/recorder/libgprof-recorder.so"

# None of these allocates or locks.
ALLOWED = set(
    """
    _GLOBAL_OFFSET_TABLE_ __errno_location __libc_stack_end _r_debug
    __assert_fail __stack_chk_fail
    _dl_find_object makecontext pthread_self getpagesize
    clock_gettime getpid gettid readlink sched_yield syscall
    memcmp memcpy memmove memset strcmp strlen strncmp strnlen
    """.split()
)


class Linking(tap.TestCase):
    def symbols(self, path, *options):
        return {name.split("@")[0] for name in self.command("nm", "-j", *options, path).stdout.split()}

    def needs(self, path):
        return set(re.findall(r"NEEDED.*\[(.*)\]", self.command("readelf", "-d", path).stdout))

    def test_code_for_signal_time_uses_only_safe_symbols(self):
        archive = RECORDER.parent / "signal/libgprof-signal.a"
        outside = self.symbols(archive, "--undefined-only") - self.symbols(archive, "--defined-only")
        self.assertIn("clock_gettime", outside)
        # A fortified build has checking forms of the same functions.
        self.assertEqual({re.sub(r"^__(\w+)_chk$", r"\1", name) for name in outside} - ALLOWED, set())

    def test_the_recorder_needs_only_libc_and_is_bound_at_once_and_for_good(self):
        self.assertEqual({name for name in self.needs(RECORDER) if not name.startswith("ld-")}, {"libc.so.6"})
        self.assertRegex(self.command("readelf", "-d", RECORDER).stdout, "Flags: NOW NODELETE")
        self.assertNotIn("__tls_get_addr", self.symbols(RECORDER, "--dynamic"))

    def test_the_part_that_records_links_alone_and_without_gio(self):
        needs = self.needs(hosts.BUILT / "libgprof-alone.so")
        self.assertIn("libgprof-recorder.so", needs)
        self.assertEqual([name for name in needs if re.match("libgio|libgprof-1|libjson|libdw", name)], [])


class Handler(hosts.TestCase):
    @hosts.preloaded
    def test_it_uses_less_than_a_kilobyte_of_stack(self):
        profile = self.play("measure_handler_stack", "none", interval="250us", env={"LD_PRELOAD": None})
        print(f"# {self.way}: {profile.figures['bytes']:.0f} bytes")
        self.assertTrue(0 < profile.figures["bytes"] < 1024, profile.figures)

    def test_the_guard_catches_an_allocation_and_a_lock(self):
        env = {**self.environment(tick="timer"), "OWN_PROFILE": "own.json"}
        for call in ("malloc", "pthread_mutex_lock"):
            argv = (hosts.BUILT / "linked", "be_unsafe_at_signal_time", call)
            result = self.command(*argv, env=env, status=-signal.SIGABRT)
            self.assertEqual(result.stderr, f"{call} at signal time\n")


tap.main()
