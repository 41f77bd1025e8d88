import gecko
import recording
import scenes
import tap
from scenes import SOME_WAYS, in_ways

KINDS = ["bare", "heap", "late", "closure"]


def dispatched(thread):
    return [marker.data["source"] for marker in thread.markers_named("Dispatch") if marker.data["source"] in KINDS]


class Probes(scenes.TestCase):
    @in_ways(SOME_WAYS)
    def test_every_kind_of_source_is_timed_from_its_first_dispatch(self, way):
        profile = self.play(way, "probes", "kinds")
        self.assertEqual(dispatched(profile.main), KINDS)
        callbacks = {m.data["source"]: m.data["callback"] for m in profile.main.markers_named("Dispatch")}
        self.assertEqual([callbacks[kind] for kind in KINDS[:3]], ["dispatch_bare", "dispatch_bare", "work"])
        self.assertEqual([profile.metadata(f"probe/{name}") for name in ("main-loop", "frames", "gtk-marks")],
                         ["on", "unavailable: the process has no GTK window", "off"])

    @in_ways(SOME_WAYS)
    def test_stacks_are_the_same_without_probes(self, way):
        def find_callers(probes):
            main = self.play(way, "probes", "kinds", {"GPROF_PROBES": probes, "LONG": 1}).main
            self.assertEqual(dispatched(main), [] if probes else KINDS)
            return {tuple(s.stack[:s.stack.index("work")]) for s in main.samples
                    if "work" in s.stack and "play_scene" in s.stack}

        callers = find_callers("")
        self.assertGreaterEqual(len(callers), 3)
        self.assertEqual(find_callers("-all"), callers)

    def test_nothing_is_installed_until_a_recording_has_the_probe(self):
        path = self.dir / "profile.json"
        self.command(scenes.PROGRAMS / "probes-linked", "switching", env={"GPROF_SHUTDOWN": path})
        profile = gecko.load(path)
        self.assertEqual((dispatched(recording.main_thread(profile)), profile.metadata("probe/main-loop")), ([], "off"))

    def test_another_thread_may_add_and_free_sources(self):
        profile = self.play(SOME_WAYS[0], "probes", "churn", {"G_SLICE": "always-malloc", "MALLOC_PERTURB_": 165})
        self.assertEqual(dispatched(profile.main), KINDS)

    def test_a_forked_child_keeps_them(self):
        profile = self.play(SOME_WAYS[-1], "probes", "fork")
        self.assertEqual([found for found in map(dispatched, profile.threads) if found], [KINDS, KINDS])

    def test_a_program_without_a_loop_says_so(self):
        self.gprofctl("record", "--probes", "-frames", "-o", self.dir / "true.json", "--", "true")
        profile = gecko.load(self.dir / "true.json")
        self.assertEqual([profile.metadata(f"probe/{name}") for name in ("main-loop", "frames")],
                         ["unavailable: no GLib main loop has run", "off"])

    def test_wrong_lists_are_refused(self):
        for options, words in [(["--probes", "frames,-frame"], "-frame”.*unknown probe"),
                               (["--probes=-"], "unknown probe"),
                               (["--probes=-frames", "--until", "first-frame"], "needs the probe")]:
            result = self.gprofctl("record", *options, "-o", self.dir / "no.json", "--", "true", status=2)
            self.assertRegex(result.stderr, words)

    def test_a_wrong_variable_is_ignored_with_a_warning(self):
        profile = self.play(SOME_WAYS[0], "probes", "kinds", {"GPROF_PROBES": "-main-loop,nothing"})
        self.assertRegex(" ".join(note.text for note in profile.notes_of("warning")), "GPROF_PROBES.*unknown probe")
        self.assertEqual(dispatched(profile.main), KINDS)


tap.main()
