"""JavaScript's functions in stacks."""

import re
import shutil

import gecko
import recording
import tap

SCENES = tap.SOURCE_DIR / "tests/scripts/gjs-scenes.js"
GUARD = tap.BUILD_DIR / "tests/hazards/libsignal-guard.so"
BINDINGS = {"GI_TYPELIB_PATH": tap.BUILD_DIR / "gather/bindings", "LD_LIBRARY_PATH": tap.BUILD_DIR / "gather"}
MISSING, COLLECTING = "[script frames missing]", "[collecting garbage]"
LINES = {found[1]: number for number, line in enumerate(SCENES.read_text().splitlines(), 1)
         if (found := re.match(r"(?:async )?function\*? (\w+)\(", line))}


def has_in_order(stack, *names):
    rest = iter(stack)
    return all(name in rest for name in names)


def ms_in(profile, state, *names):
    samples = recording.main_thread(profile).samples
    return sum(sample.ms for sample in samples if sample.state == state and has_in_order(sample.stack, *names))


def places(profile, name):
    frames = {frame for stack in profile.script_stacks() for frame in stack}
    return {(frame.file, frame.first_line) for frame in frames if frame.name == name}


class Gjs(recording.TestCase):
    def play(self, scene, *options, tick="timer", env=None, gjs=("gjs", "-m", SCENES)):
        guard = {"LD_PRELOAD": tap.preloadable(GUARD)} if GUARD.exists() else {}
        profile = self.record(*gjs, scene, tick=tick, options=options, env={**guard, **(env or {})})
        self.assertEqual(profile.result.stdout, "done\n")
        self.assertNotIn("Error", profile.result.stderr)
        return profile

    @recording.with_each_tick
    def test_stalls_name_their_function_its_caller_and_its_file(self, tick):
        for scene, state, caller, function in [("computing", "running", "callCompute", "compute"),
                                               ("sleeping", "blocked", "callSleep", "sleep")]:
            profile = self.play(scene, tick=tick)
            self.assertEqual(profile.metadata("probe/gjs"), "on")
            seen = ms_in(profile, state, "g_application_run", "onTimeout", caller, function)
            self.assertAlmostEqual(seen, 300, delta=75)
            self.assertEqual(places(profile, function), {(str(SCENES), LINES[function])})
            report = self.gprofctl("report", profile.path).stdout
            self.assertRegex(report, rf"(?s)callback onTimeout.* {function} +gjs-scenes.js:{LINES[function]}\n")

    def test_a_wait_in_compiled_code_has_a_placeholder_until_its_call_is_known_to_block(self):
        profile = self.play("sleepingWhenCompiled")
        named = ms_in(profile, "blocked", "g_application_run", "callSleep", "sleep", "g_usleep")
        self.assertGreater(named, 450)
        self.assertGreater(ms_in(profile, "blocked", "onTimeout", MISSING, "g_usleep"), 0)
        unnamed = ms_in(profile, "blocked", MISSING, "g_usleep")
        self.assertAlmostEqual(named + unnamed, ms_in(profile, "blocked", "g_usleep"))
        self.assertIn("script-frames-missing", recording.losses(profile))

    @recording.with_each_tick
    def test_shares_of_compiled_functions_are_right(self, tick):
        profile = self.play("split", tick=tick)
        shares = {"sixty": 0.6, "thirty": 0.3, "ten": 0.1}
        seen = {name: ms_in(profile, "running", "g_application_run", "split", name) for name in shares}
        self.assertGreater(sum(seen.values()), 0.8 * ms_in(profile, "running", "onTimeout"))
        for name, share in shares.items():
            self.assertAlmostEqual(seen[name] / sum(seen.values()), share, delta=0.05)

    def test_a_callback_from_c_is_in_order_and_nothing_of_ours_is_between(self):
        profile = self.play("callback")
        calls = ("onTimeout", "sortInC", "ffi_call", "g_list_store_sort", "compare", "compute")
        in_order = ms_in(profile, "running", *calls)
        self.assertGreater(in_order, 200)
        self.assertGreater(in_order, 0.95 * ms_in(profile, "running", "compare", "compute"))
        self.assertEqual(ms_in(profile, "running", "compare", "sortInC"), 0)
        self.assertEqual(ms_in(profile, "running", "call_with_frames_saved", "compare"), 0)

    def test_the_collector_is_seen(self):
        profile = self.play("collecting")
        self.assertGreater(ms_in(profile, "running", "collecting", COLLECTING), 200)
        self.assertEqual(ms_in(profile, "running", COLLECTING, COLLECTING), 0)
        self.assertRegex(self.gprofctl("report", profile.path).stdout, r"\) collecting garbage")

    @recording.with_each_tick
    def test_no_frame_gets_the_name_of_another(self, tick):
        profile = self.play("hazards", "--interval=100us", "--buffer-size=32M", tick=tick)
        seen = set()
        for stack in profile.script_stacks():
            *callers, frame = stack
            if frame.name in LINES:
                self.assertEqual((frame.file, frame.first_line), (str(SCENES), LINES[frame.name]))
            if inner := re.fullmatch(r"inner(\w+)", frame.name):
                caller = next(caller.name for caller in reversed(callers) if caller.file != "self-hosted")
                self.assertIn(caller, {f"outer{inner[1]}", MISSING}, stack)
                seen.add(inner[1])
        self.assertLessEqual({"Generator", "Throw", "Promise", "Garbage"}, seen)
        self.assertGreater(sum(map(str.isdigit, seen)), 10)
        self.assertIn("WebAssembly", {stack[-1].file for stack in profile.script_stacks()})
        self.assertGreater(ms_in(profile, "running", COLLECTING), 0)
        self.assertGreater(ms_in(profile, "running", MISSING, "recurse"), 0)

    def test_a_resumed_function_is_named_or_has_a_placeholder(self):
        stacks = [[frame.name for frame in stack] for stack in self.play("resuming").script_stacks()]
        calls = {call for stack in stacks for call in zip(stack, stack[1:], stack[2:])
                 if call[2] in ("sleep", "repeatFor")}
        resumed = {"next": "resumedGenerator", "throw": "resumedGenerator", "return": "resumedGenerator",
                   "AsyncFunctionNext": "resumedFunction", "AsyncFunctionThrow": "resumedFunction",
                   "AsyncGeneratorNext": "resumedAsyncGenerator"}
        self.assertEqual({resumer for resumer, _, _ in calls}, set(resumed))
        for resumer, caller, _ in calls:
            self.assertIn(caller, {resumed[resumer], MISSING})

    def test_a_script_that_attaches_has_its_frames_in_samples_waits_and_markers(self):
        def play(scene):
            self.command("gjs", "-m", SCENES, scene, "own.json", env=BINDINGS)
            return gecko.load(self.dir / "own.json")

        self.assertGreater(ms_in(play("computing"), "running", "g_application_run", "callCompute", "compute"), 200)
        self.assertGreater(ms_in(play("sleeping"), "blocked", "g_application_run", "callSleep", "sleep"), 200)
        markers = recording.main_thread(play("marker")).markers_named("here")
        calls = ("marker", "recurse", "recurse", "recurse", "ffi_call")
        self.assertEqual([has_in_order(marker.stack, *calls) for marker in markers], [True] * 100)

    def test_an_odd_path_is_kept(self):
        path = self.dir / "a (1:2) 100%.js"
        shutil.copy(SCENES, path)
        self.assertEqual(places(self.play("sleeping", gjs=("gjs", "-m", path)), "sleep"), {(str(path), LINES["sleep"])})

    def assert_native_only(self, profile, state):
        self.assertRegex(profile.metadata("probe/gjs"), state)
        self.assertEqual(profile.script_stacks(), set())
        self.assertGreater(ms_in(profile, "blocked", "g_usleep"), 0)

    def test_it_can_be_switched_off(self):
        self.assert_native_only(self.play("sleeping", "--probes=-gjs"), "^off$")

    def test_it_gives_way_to_the_profiler_in_gjs(self):
        profile = self.play("sleeping", gjs=("gjs", "--profile=own.syscap", "-m", SCENES))
        self.assert_native_only(profile, "^unavailable: .*own profiler")
        # Debian 12 builds GJS with a profiler that writes nothing.
        if "Profiler is disabled" not in profile.result.stderr:
            self.assertIn(b"callSleep", (self.dir / "own.syscap").read_bytes())

    def test_an_unknown_version_gives_native_stacks_and_a_warning(self):
        future = tap.preloadable(tap.BUILD_DIR / "tests/scripts/libfuture-gjs.so")
        profile = self.play("sleeping", env={"LD_PRELOAD": future})
        self.assert_native_only(profile, "^unavailable: .*102, 115, 128 or 140")
        self.assertIn("unknown-interpreter", {note.key for note in profile.notes_of("warning")})


tap.main()
