"""Hosts that the probe heap could harm or miscount. With an interval of one byte, every figure is exact."""

import ctypes.util
import signal
import sys

import heaps
import recording
import tap

SIZE = 4096
WAYS = ["malloc", "calloc", "realloc", "reallocarray", "memalign", "aligned_alloc", "posix_memalign", "glib"]
EXACT = ["--heap-interval", "1B"]


class TestCase(recording.TestCase):
    def play(self, scene, program="hosts", **options):
        self.profile = self.record(heaps.PROGRAMS / program, scene, options=EXACT, **options)
        return heaps.read(self, self.profile.path)

    def planted(self, heap):
        names = ("by_", "to_be_freed", "swap_in_plugin", "allocate_until_over", "load_and_unload")
        return {name: size for name, size in heaps.live_bytes(heap).items() if name and name.startswith(names)}

    def warnings(self):
        return [note.key for note in self.profile.notes_of("warning") if note.key.startswith("heap")]

    def assert_each_way_is_seen(self, heap):
        self.assertEqual(self.planted(heap), {f"by_{way}_call": SIZE for way in WAYS})
        self.assertEqual(heaps.objects(heap, "GObject")["live"], 0)


class Allocators(TestCase):
    def test_each_function_is_seen_also_through_pointers_to_it(self):
        self.assert_each_way_is_seen(self.play("each-way"))
        self.assertEqual(self.warnings(), [])

    def test_a_program_that_is_not_pie_and_takes_the_address_of_free(self):
        self.assert_each_way_is_seen(self.play("each-way", "hosts-no-pie"))
        self.assertEqual(self.warnings(), [])

    def test_another_allocator_gets_its_own_blocks_back(self):
        for library, program in [("libjemalloc.so.2", "hosts-no-pie"), ("libtcmalloc_minimal.so.4", "hosts"),
                                 (ctypes.util.find_library("mimalloc"), "hosts")]:
            with self.subTest(library):
                self.assert_each_way_is_seen(self.play("each-way", program, env={"LD_PRELOAD": library}))
                self.assertEqual(self.warnings(), ["heap-other-allocator"])

    def test_an_address_sanitizer_build(self):
        self.assert_each_way_is_seen(self.play("each-way", "hosts-sanitized", env={"ASAN_OPTIONS": "detect_leaks=0"}))

    def test_an_allocator_inside_the_program_is_left_alone(self):
        heap = self.play("killed", "hosts-own-allocator", status=128 + signal.SIGKILL)
        self.assertIn("allocator is part of the program", self.profile.metadata("probe/heap"))
        self.assertEqual((heap["sites"], heaps.objects(heap, "GInitiallyUnowned")["live"]), ([], 40))


class Plugins(TestCase):
    def test_a_new_plugin_is_seen_at_once_and_keeps_its_scope(self):
        self.assertEqual(self.planted(self.play("plugin")), {"swap_in_plugin": SIZE})

    def test_one_that_is_bound_to_its_own_allocator_is_left_alone(self):
        self.assertEqual(self.planted(self.play("deep-plugin")), {"by_malloc_call": SIZE})
        self.assertEqual(self.warnings(), ["heap-libraries-left-out"])

    def test_a_pointer_that_it_has_made_read_only_is_left_alone(self):
        self.assertEqual(self.planted(self.play("protected-plugin")), {"swap_in_plugin": SIZE})
        self.assertEqual(self.warnings(), ["heap-libraries-left-out"])

    @recording.with_each_tick
    def test_two_threads_load_and_unload_while_eight_allocate(self, tick):
        heap = self.play("loading", tick=tick)
        self.assertEqual((self.planted(heap), heaps.objects(heap, "GObject")["live"]), ({"by_malloc_call": SIZE}, 0))


class Processes(TestCase):
    @recording.with_each_tick
    def test_children_that_are_forked_while_eight_threads_allocate_have_their_own_heaps(self, tick):
        heap = self.play("forking", tick=tick)
        self.assertEqual(self.planted(heap),
                         {"by_malloc_call": SIZE, "by_calloc_call": SIZE, "by_memalign_call": 12 * SIZE})
        self.assertEqual(len(heap["processes"]), 13)

    def test_the_live_set_survives_a_kill(self):
        heap = self.play("killed", status=128 + signal.SIGKILL)
        self.assertEqual(self.planted(heap), {"by_malloc_call": SIZE})
        self.assertEqual(heaps.objects(heap, "GInitiallyUnowned")["live"], 40)

    def test_a_program_that_was_replaced_has_nothing_live(self):
        profile = self.record("env", heaps.PROGRAMS / "hosts", "each-way", options=EXACT)
        heap = heaps.read(self, profile.path)
        self.assert_each_way_is_seen(heap)
        self.assertEqual(len(heap["processes"]), 1)

    def test_the_variables_alone_write_it_at_exit(self):
        env = {"LD_PRELOAD": recording.PRELOAD, "GPROF_STARTUP": 1, "GPROF_SHUTDOWN": "exit.json", "GPROF_HEAP": 1,
               "GPROF_HEAP_INTERVAL": "1B"}
        self.command(heaps.PROGRAMS / "hosts", "each-way", env=env)
        self.assert_each_way_is_seen(heaps.read(self, "exit.json"))

    def test_under_a_limit_on_files_the_ring_comes_first(self):
        limited = ("prlimit", f"--fsize={40 << 20}", heaps.PROGRAMS / "hosts", "each-way")
        profile = self.record(*limited, options=EXACT)
        self.assertRegex(profile.metadata("probe/heap"), "^unavailable.*ulimit")
        self.assertIsNone(heaps.read(self, profile.path))


class Options(TestCase):
    def test_wrong_values_are_refused(self):
        self.assertIn("from 1B to 1G", self.gprofctl("record", "--heap-interval=0B", "--", "true", status=2).stderr)
        self.assertIn("GPROF_HEAP", self.gprofctl("record", "--", "true", env={"GPROF_HEAP": "maybe"}, status=2).stderr)

    def test_it_is_off_by_default_and_on_whatever_the_list_of_probes_says(self):
        self.assertEqual(self.record("true").metadata("probe/heap"), "off")
        self.assertRegex(self.record("true", options=["--heap", "--probes=-all"]).metadata("probe/heap"), "^on")


class Scripts(TestCase):
    def test_python_functions_are_in_the_stacks(self):
        script = "def hoard(): return bytearray(30_000_000)\nkept = hoard()\n" \
                 "import os\nos._exit(0)"
        self.record(sys.executable, "-c", script, options=["--heap"])
        site = heaps.read(self, "recorded.json")["sites"][0]
        self.assertEqual((site["function"], site["live_bytes"]), ("hoard", 30_000_001))

    def test_javascript_functions_are_in_the_stacks_of_objects(self):
        # The last object before a kill may have no type yet, so some of another type follow.
        (self.dir / "hoard.js").write_text(
            "const {Gio} = imports.gi;\nconst kept = [];\nfunction hoard(type) { kept.push(new type()); }\n"
            "for (let i = 0; i < 310; i++) hoard(i < 300 ? Gio.Cancellable : Gio.Menu);\n"
            "new Gio.Subprocess({argv: ['sh', '-c', 'kill -KILL $PPID']}).init(null);\n"
            "new imports.gi.GLib.MainLoop(null, false).run();\n")
        self.record("gjs", "hoard.js", options=["--heap", "--no-children"], status=128 + signal.SIGKILL)
        place = heaps.objects(heaps.read(self, "recorded.json"), "GCancellable")["places"][0]
        self.assertEqual((place["function"], place["live"]), ("hoard", 300))


tap.main()
