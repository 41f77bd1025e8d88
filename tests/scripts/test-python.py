"""Python's functions in stacks. GPROF_TEST_PYTHON names another interpreter to test."""

import ast
import json
import os
import re
import sys

import gecko
import profiler_cli
import recording
import tap

PYTHON = os.environ.get("GPROF_TEST_PYTHON", sys.executable)
BUILT = tap.BUILD_DIR / "tests/scripts"
SCENES = tap.SOURCE_DIR / "tests/scripts/python-scenes.py"
GUARD = tap.BUILD_DIR / "tests/hazards/libsignal-guard.so"
MISSING, COLLECTING, GIL = "[script frames missing]", "[collecting garbage]", "[waiting for the GIL]"

# Whom each function of the scene “stress” calls, of those in its file.
CALLS = {
    "<module>": {"stress", "Größe", "Lingerer", "Thing"},
    "stress": {"churn"},
    "churn": {"use_exec", "use_generators", "use_exceptions", "use_objects", "use_asyncio"},
    "use_exec": {"drive_0", "drive_1", "drive_2"},
    "use_generators": {"delegate", "mapped"},
    "delegate": {"generator"},
    "generator": {"leaf"},
    "mapped": {"leaf"},
    "use_exceptions": {"thrower", "leaf"},
    "thrower": {"thrower"},
    "use_objects": {"Thing.__init__"},
    "Thing.__init__": {"leaf"},
    "use_asyncio": {"task"},
    "task": {"awaited"},
    "awaited": {"leaf"},
}


def definitions():
    """The first and last line of each function of the scenes, by its plain name."""
    kinds = (ast.FunctionDef, ast.AsyncFunctionDef)
    nodes = ast.walk(ast.parse(SCENES.read_text()))
    return {node.name: (node.lineno, node.end_lineno) for node in nodes if isinstance(node, kinds)}


def has_in_order(stack, *names):
    rest = iter(stack)
    return all(name in rest for name in names)


def ms_in(thread, state, *names):
    return sum(sample.ms for sample in thread.samples if sample.state == state and has_in_order(sample.stack, *names))


def frames_named(profile, name):
    return {frame for stack in profile.script_stacks() for frame in stack if frame.name == name}


class Python(recording.TestCase):
    def play(self, scene, *options, tick="timer"):
        env = {"LD_PRELOAD": tap.preloadable(GUARD)} if GUARD.exists() else {}
        profile = self.record(PYTHON, SCENES, scene, tick=tick, options=options, env=env)
        profile.main = recording.main_thread(profile)
        profile.figures = {key: float(value) for key, value in map(str.split, profile.result.stdout.splitlines())}
        return profile

    @recording.with_each_tick
    def test_stalls_name_their_function_its_caller_and_its_file(self, tick):
        profile = self.play("stalls", tick=tick)
        self.assertEqual(profile.metadata("probe/python"), "on")
        loop = ("stalls", "g_main_context_iteration")
        self.assertAlmostEqual(ms_in(profile.main, "running", *loop, "on_compute", "compute"), 300, delta=60)
        self.assertGreater(ms_in(profile.main, "blocked", *loop, "on_doze", "doze"), 240)
        line = SCENES.read_text().split("# sleeps here")[0].count("\n") + 1
        self.assertIn(("doze", str(SCENES), line - 1, line), frames_named(profile, "doze"))

        report = self.gprofctl("report", profile.path).stdout
        self.assertRegex(report, r"^python-scenes.py \(")
        self.assertRegex(report, r"(?s)callback on_compute.* compute +python-scenes.py:\d+\n")
        self.assertRegex(report, rf"callback on_doze.*\n.*in a sleep\n(.*\n)?.* doze +python-scenes.py:{line}\b")
        self.assertRegex(report, r"\nScript: .*\n +\d+ ms +compute +python-scenes.py:\d+\n")
        self.assertRegex(report, r"\nMain loop: .*\n.*Callback\n(.* 1 +timeout +on_(compute|doze)\n){2}")

    @recording.with_each_tick
    def test_shares_are_right(self, tick):
        profile = self.play("shares", tick=tick)
        seen = {name: ms_in(profile.main, "running", name) for name in profile.figures}
        for name, own in profile.figures.items():
            self.assertAlmostEqual(seen[name] / sum(seen.values()), own / sum(profile.figures.values()), delta=0.05)

    def test_a_callback_from_c_is_in_order(self):
        main = self.play("sort").main
        for state in ("running", "blocked"):
            self.assertGreater(ms_in(main, state, "compare"), 50)
            in_order = ms_in(main, state, "Py_BytesMain", "sort", "ffi_call", "qsort_r", "compare")
            self.assertEqual(ms_in(main, state, "compare"), in_order)

    def test_odd_names_and_deep_stacks_are_kept_or_counted(self):
        profile = self.play("oddities")
        self.assertGreater(ms_in(profile.main, "running", "Größe.测量", "compute"), 50)
        self.assertIn("/🐍/" + "x" * 1018 + "…", {frame.file for frame in frames_named(profile, "<module>")})
        deepest = max(profile.script_stacks(), key=len)
        self.assertEqual([frame.name for frame in deepest], [MISSING, *["descend"] * 1022, "compute"])
        self.assertLessEqual({"text-cut", "script-frames-missing"}, set(recording.losses(profile)))

    def test_names_past_the_table_are_counted(self):
        profile = self.play("many_names", tick=None)
        self.assertGreater(ms_in(profile.main, "running", "many_names", "[unnamed script function]"), 0)
        self.assertGreater(recording.losses(profile)["script-names-full"], 0)

    def test_the_gil_and_the_collector_are_seen(self):
        profile = self.play("causes")
        self.assertGreater(ms_in(profile.main, "running", "on_collect", COLLECTING), 200)
        self.assertGreater(ms_in(profile.main, "blocked", "on_contend", GIL), 200)
        self.assertGreater(ms_in(profile.main, "blocked", "on_contend") - ms_in(profile.main, "blocked", GIL), 50)
        waits = [marker for marker in profile.main.markers_named("Wait") if marker.data["kind"] == "gil"]
        self.assertEqual({marker.data["holder"] for marker in waits}, {profile.figures["holder"]})
        self.assertGreater(sum(marker.end - marker.start for marker in waits), 100)
        report = self.gprofctl("report", profile.path).stdout
        self.assertRegex(report, r"callback on_collect.*\n(.*\n){0,8}.*\) collecting garbage")
        self.assertRegex(report, r"callback on_contend.*\n(.*\n){0,8}.*\) waiting for the GIL")

    def test_another_threads_collection_is_not_ours(self):
        main = self.play("collect_beside").main
        self.assertGreater(ms_in(main, "running", "compute"), 100)
        self.assertEqual(ms_in(main, "running", "compute", COLLECTING), 0)

    @recording.with_each_tick
    def test_no_frame_gets_the_name_of_another(self, tick):
        profile = self.play("stress", "--interval=100us", "--buffer-size=32M", tick=tick)
        lines, seen, n_made = definitions(), set(), 0
        for stack in profile.script_stacks():
            caller, frame = (None, *stack)[-2:]
            if made := re.fullmatch(r"made_(\d+)", frame.name):
                driver, n_made = int(made[1]) % 3, n_made + 1
                self.assertEqual((caller.name, frame.file, frame.first_line),
                                 (f"drive_{driver}", f"made-{made[1]}", driver + 1))
            elif frame.file == str(SCENES) and (plain := frame.name.split(".")[-1]) in lines:
                seen.add(frame.name)
                self.assertEqual(frame.first_line, lines[plain][0], frame)
                self.assertIn(frame.line or frame.first_line, range(lines[plain][0], lines[plain][1] + 1), frame)
                if caller is not None and caller.file == frame.file:
                    self.assertIn(frame.name, CALLS[caller.name], stack)
        self.assertGreater(n_made, 30)
        self.assertLessEqual({"generator", "thrower", "Thing.__init__", "use_asyncio", "mapped"}, seen)
        self.assertEqual([ms_in(recording.main_thread(profile, i), "running", "churn") > 50 for i in range(4)],
                         [True] * 4)
        total = sum(thread.cpu_ms for thread in profile.threads)
        self.assertLess(sum(ms_in(thread, "running", MISSING) for thread in profile.threads), 0.03 * total)

    def test_a_script_that_attaches_has_its_frames_in_samples_and_markers(self):
        env = {"GI_TYPELIB_PATH": tap.BUILD_DIR / "gather/bindings", "LD_LIBRARY_PATH": tap.BUILD_DIR / "gather"}
        self.command(sys.executable, SCENES, "attach", env=env)
        main = gecko.load(self.dir / "attached.json").threads[0]
        self.assertGreater(ms_in(main, "running", "attach", "compute"), 100)
        self.assertTrue(has_in_order(main.markers_named("here")[0].stack, "<module>", "attach", "ffi_call"))

    def test_the_handler_still_needs_less_than_a_kilobyte_of_stack(self):
        profile = self.record(PYTHON, SCENES, "measure_handler_stack", options=["--interval=250us"])
        self.assertIn(int(profile.result.stdout.split()[1]), range(200, 1024))

    def test_it_can_be_switched_off(self):
        profile = self.play("sort", "--probes=-python")
        self.assertEqual((profile.metadata("probe/python"), profile.script_stacks()), ("off", set()))
        self.assertGreater(ms_in(profile.main, "running", "qsort_r"), 50)

    def test_an_interpreter_that_is_loaded_late_is_found(self):
        query = "import sysconfig as s; print('%s/libpython%s.so.1.0' % tuple(s.get_config_vars('LIBDIR', 'VERSION')))"
        library = self.command(PYTHON, "-c", query)
        script = "def embedded():\n  sum(range(20000000))\nembedded()"
        profile = self.record(BUILT / "python-host", library.stdout.strip(), script)
        self.assertGreater(ms_in(recording.main_thread(profile), "running", "run_script", "<module>", "embedded"), 20)

    def test_an_unknown_version_gives_native_stacks_and_a_warning(self):
        profile = self.record(BUILT / "future-python")
        self.assertIn("unknown-interpreter", {note.key for note in profile.notes_of("warning")})
        self.assertRegex(profile.metadata("probe/python"), "^unavailable: .*3.11 to 3.14")
        self.assertGreater(ms_in(recording.main_thread(profile), "running", "main"), 100)

    def test_every_format_marks_script_frames(self):
        profile = self.play("sort")

        def convert(name, *options):
            self.gprofctl("convert", profile.path, "-o", name, *options)
            return (self.dir / name).read_text()

        convert("again.json")
        self.assertEqual(gecko.load(self.dir / "again.json").script_stacks(), profile.script_stacks())
        self.assertRegex(convert("p.folded", "--exporter=folded"), r";sort_\[j\];.*;qsort_r;.*;compare_\[j\];")
        chrome = convert("chrome.json", "--exporter=chrome")
        frames = [json.loads(frame) for frame in re.findall(r'"callFrame":({[^}]*})', chrome)]
        types = {frame["functionName"]: frame.get("codeType") for frame in frames}
        self.assertEqual((types["compare"], types["qsort_r"]), ("JS", None))
        self.assertIn('"name":"compare","kind":"script"', convert("p.html"))

    def test_the_firefox_profiler_takes_script_functions_for_javascript(self):
        profile = self.play("sort")
        self.gprofctl("convert", profile.path, "-o", "raw.json", "-O", "layout=raw")
        for path in profile.path, "raw.json":
            viewer = profiler_cli.Viewer(self, path)
            seen = {}
            for name in "compare", "qsort_r":
                rows = viewer.ask("thread", "functions", "--thread", "t-0", "--search", name)["functions"]
                [row] = [row for row in rows if row["name"].split("!")[-1] == name]
                seen[name] = viewer.ask("function", "info", row["functionHandle"])["isJS"]
            self.assertEqual(seen, {"compare": True, "qsort_r": False}, path)


tap.main()
