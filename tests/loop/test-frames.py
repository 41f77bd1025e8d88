import scenes
import tap
from scenes import SOME_WAYS, in_ways, ms_in

N_FRAMES = 12


class Gtk4(scenes.TestCase):
    version, renderer = 4, "GskCairoRenderer"

    @in_ways(SOME_WAYS)
    def test_a_slow_draw_function_heads_the_late_frames(self, way):
        profile = self.play(way, f"windows{self.version}", "slow-draw", {**self.display(), "GDK_SCALE": 2})
        frames = profile.main.markers_named("Frame")
        slow = [paint for paint in profile.main.markers_named("Paint") if paint.end - paint.start >= 25]
        # GTK may draw its first frame before the loop first polls.
        self.assertGreaterEqual(len(slow), N_FRAMES - 1)
        for frame in frames:
            self.assertEqual(frame.data["late"], frame.end - frame.start > frame.data["budget"])
        for name in "Update", "Layout", "Paint":
            phases = profile.main.markers_named(name)
            self.assertGreaterEqual(len(phases), N_FRAMES - 2, name)
            self.assertTrue(all(any(f.start <= p.start and p.end <= f.end + 1e-3 for f in frames) for p in phases))

        report = self.report()["frames"]
        self.assertGreaterEqual(report["late"], len(slow))
        self.assertGreaterEqual(report["p50_ms"], 25)
        culprit = next(culprit for culprit in report["culprits"] if culprit["cause"] != "cpu-wait")
        self.assertIn("draw_slowly", [function["name"] for function in culprit["stack"]])

        self.assertRegex(profile.metadata("gtk-version"), rf"^{self.version}\.\d+\.\d+$")
        self.assertEqual(
            [profile.metadata(key) for key in ("renderer", "backend", "scale", "refresh-rate")],
            [self.renderer, "X11", "2", "60 Hz"],
        )

    @in_ways(SOME_WAYS)
    def test_a_click_names_its_source_and_handler(self, way):
        env = self.display()
        process = self.start(way, f"windows{self.version}", "click", env)
        self.assertEqual(process.stdout.readline(), "ready\n")
        self.command("xdotool", "mousemove", 100, 100, "click", 1, env=env)
        profile = self.finish(process)
        stalls = self.report()["stalls"]["list"]
        clicks = [row for row in stalls if row["callback"] == "on_clicked"]
        self.assertEqual(len(clicks), 1, stalls)
        stall = clicks[0]
        self.assertRegex(stall["source"], "^GDK X11 Event source")
        self.assertGreaterEqual(stall["duration_ms"], profile.clocks["on_clicked"].wall)
        self.assertNear(ms_in(profile.main, "on_clicked", "blocked"), 400, scenes.watcher_delay(profile))

    @in_ways(SOME_WAYS)
    def test_start_up_ends_with_a_frame_and_callbacks_have_their_own_names(self, way):
        profile = self.play(way, f"windows{self.version}", "phases", self.display())
        report = self.report()
        startup, = report["startup"]["list"]
        phases = {row["phase"]: row["duration_ms"] for row in startup["phases"]}
        self.assertEqual(list(phases), ["loading", "initialising", "window", "first-frame"])
        self.assertEqual(startup["ended_by"], "first-frame")
        self.assertGreaterEqual(phases["initialising"], 0.85 * profile.clocks["play_phases"].wall)
        self.assertGreaterEqual(phases["window"], 0.85 * 60)
        self.assertGreaterEqual(phases["first-frame"], 25)
        self.assertIn("finish", [row["callback"] for row in report["loops"][0]["sources"]])


class Gtk3(Gtk4):
    version, renderer = 3, "Cairo"


tap.main()
