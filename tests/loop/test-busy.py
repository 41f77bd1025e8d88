import json

import gecko
import scenes
import tap
from scenes import SOME_WAYS, WAYS, in_ways

UNAWARE = [way for way in WAYS if way.kind == "unaware"]


def read_jobs(output):
    rows = [line[4:].rsplit(maxsplit=2) for line in output.splitlines() if line.startswith("job ")]
    return {name: (int(count), float(ms)) for name, count, ms in rows}


class Busy(scenes.TestCase):
    def play_until_killed(self, way, scene):
        output = self.start(way, "busy", scene).communicate(timeout=tap.TIMEOUT)[0]
        self.assertEqual(self.report()["processes"][0]["ending"], "signal")
        return output

    def sources(self, *options):
        loop, = json.loads(self.gprofctl("report", "--json", self.path, *options).stdout)["loops"]
        return loop, {row["source"]: row for row in loop["sources"]}

    def assertSums(self, output):
        loop, rows = self.sources()
        jobs = read_jobs(output)
        self.assertEqual(len(jobs), 4)
        for name, (count, ms) in jobs.items():
            self.assertEqual(rows[name]["count"], count, name)
            self.assertGreaterEqual(rows[name]["time_ms"], ms - 0.1, name)
            # The thread may lose its CPU between our clock and the program's.
            self.assertNear(rows[name]["time_ms"], ms, scenes.load_delay(self.report()["cpu_wait_ms"]))
        self.assertEqual(rows["closure"]["callback"], "do_job")
        self.assertNear(loop["busy_ms"] - loop["other_ms"], sum(ms for _, ms in jobs.values()), 60)
        self.assertNear(loop["idle_ms"], 300, 60)

    @in_ways(SOME_WAYS)
    def test_short_dispatches_are_summed(self, way):
        profile = self.play(way, "busy", "sums")
        self.assertSums(profile.output)
        self.assertEqual([m for m in profile.main.markers_named("Dispatch") if m.end - m.start < 0.999], [])
        self.assertRegex(self.gprofctl("report", self.path).stdout,
                         r"Main loop: busy for .*\n.*\n.* 1000 +large +do_job")

    @in_ways(UNAWARE)
    def test_the_sums_outlive_the_process(self, way):
        self.assertSums(self.play_until_killed(way, "killed"))

    def test_a_range_has_its_own_sums(self):
        profile = self.play(SOME_WAYS[-1], "busy", "sums")
        last = max(marker.end for marker in profile.main.markers if marker.data.get("source") == "large")
        end = self.report()["end_ms"] - (profile.end - last)
        before, after = (self.sources("--range", text)[1] for text in (f"..{end - 50:.3f}ms", f"{end - 50:.3f}ms.."))
        self.assertAlmostEqual(before["large"]["count"] + after["large"]["count"], 1000, delta=2)
        self.assertLessEqual(after["large"]["time_ms"], 50)
        self.assertNotIn("dialog", after)

    def test_no_dispatch_is_lost_among_many_sources(self):
        self.play(SOME_WAYS[0], "busy", "many")
        rows = self.sources()[1]
        self.assertIn("[other sources]", rows)
        self.assertEqual(sum(row["count"] for row in rows.values()), 50 * 20)

    @in_ways(SOME_WAYS)
    def test_a_starved_source_is_reported_with_the_hog(self, way):
        for scene, priority in [("timeout", 120), ("result", 0), ("input", 0)]:
            with self.subTest(scene):
                profile = self.play(way, "busy", scene, {"GPROF_STALL": "100ms"})
                report = self.report()
                found, = report["starvation"]["list"]
                self.assertEqual([found[key] for key in ("source", "callback", "waiter", "priority")],
                                 ["hog", "do_job", "waiter", priority])
                waited = float(profile.output.split("waited ")[1].split()[0])
                # Only a timeout says when it became ready; the others are seen a quarter of the threshold later.
                self.assertNear(found["duration_ms"], waited, 25 + scenes.watcher_delay(profile))
                self.assertRegex(" ".join(row["text"] for row in report["verdict"]), 'starved.*do_job, source "hog"')
        result = self.gprofctl("report", self.path, "--fail-if", "starvation.count>0", status=1)
        self.assertIn('source "hog"', result.stdout)

    @in_ways(UNAWARE)
    def test_a_starvation_that_never_ends_is_reported(self, way):
        self.play_until_killed(way, "for-ever")
        found, = self.report()["starvation"]["list"]
        self.assertEqual((found["source"], found["waiter"]), ("killer", "timeout"))
        self.assertGreater(found["duration_ms"], 150)

    @in_ways(SOME_WAYS)
    def test_stalls_and_patient_sources_are_no_starvation(self, way):
        profile = self.play(way, "busy", "bystanders")
        self.assertEqual(read_jobs(profile.output)["redraw"][0], 600)
        self.assertIn("stall", [marker.data["source"] for marker in profile.main.markers_named("Stall")])
        self.assertEqual(self.report()["starvation"]["list"], [])
        self.gprofctl("report", self.path, "--fail-if", "starvation.count>0")

    def test_without_the_probe_starvation_is_unknown(self):
        self.play(SOME_WAYS[-1], "busy", "timeout", {"GPROF_PROBES": "-main-loop"})
        self.assertEqual(gecko.load(self.path).metadata("probe/main-loop"), "off")
        self.assertEqual((self.report()["starvation"], self.report()["loops"]), (None, []))
        self.gprofctl("report", self.path, "--fail-if", "starvation.count>0", status=2)

    @in_ways(SOME_WAYS)
    def test_start_up_has_phases_and_a_first_idle(self, way):
        profile = self.play(way, "busy", "startup")
        startup, = self.report()["startup"]["list"]
        phases = {row["phase"]: row["duration_ms"] for row in startup["phases"]}
        self.assertEqual((list(phases), startup["ended_by"]), (["loading", "initialising"], "first-wait"))
        self.assertAlmostEqual(sum(phases.values()), startup["duration_ms"], delta=0.01)
        self.assertNear(phases["initialising"], profile.clocks["play_startup"].wall, 2 * scenes.watcher_delay(profile))
        self.assertNear(startup["first_idle_ms"] - startup["start_ms"] - startup["duration_ms"],
                        read_jobs(profile.output)["late work"][1], 2 * scenes.watcher_delay(profile))


tap.main()
