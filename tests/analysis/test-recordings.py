"""The analysis of real recordings of a program with planted faults."""

import json
import re

import tap

WORKLOAD = tap.BUILD_DIR / "tests/analysis/workload"
SLOWER = tap.BUILD_DIR / "tests/analysis/workload-slower"


class Recordings(tap.TestCase):
    def report(self, name):
        return json.loads(self.gprofctl("report", name, "--json").stdout)

    def test_a_slower_function_heads_the_comparison(self):
        runs = {WORKLOAD: [], SLOWER: []}
        for number in range(6):
            for program, files in runs.items():
                files.append(f"{program.name}-{number}.json")
                self.gprofctl("record", "-o", files[-1], "--", program, "compute")

        result = self.gprofctl("diff", "--json", "--before", *runs[WORKLOAD], "--after", *runs[SLOWER])
        first = json.loads(result.stdout)["functions_self"][0]
        self.assertEqual((first["name"], first["verdict"]), ("parse", "real"), result.stdout)
        self.assertAlmostEqual(first["change"], 60, delta=12)

    def test_a_synchronous_call_heads_the_start_up(self):
        record = [tap.GPROFCTL, "record", "-o", "run.json", "--", WORKLOAD, "start-slowly"]
        self.command("dbus-run-session", "--", *record)

        # A busy machine adds waiting for a CPU, in any amount.
        culprits = self.report("run.json")["startup"]["list"][0]["culprits"]
        first = next(culprit for culprit in culprits if culprit["cause"] not in ("cpu-wait", "unsampled"))
        self.assertEqual(first["cause"], "dbus", culprits)
        self.assertIn("on_startup", [frame["name"] for frame in first["stack"]])
        self.assertGreater(first["time_ms"], 800)

    def test_three_causes_are_three_groups_in_every_build(self):
        builds = ("O0", "O2", "edited")
        recordings = [
            self.spawn(tap.GPROFCTL, "record", "--stall", "200ms", "-o", f"{build}.json", "--",
                       tap.BUILD_DIR / f"tests/analysis/three-causes-{build}")
            for build in builds
        ]
        self.assertEqual([recording.wait(tap.TIMEOUT) for recording in recordings], [0, 0, 0])

        for build in builds:
            stalls = self.report(f"{build}.json")["stalls"]
            groups = stalls["groups"]
            # A busy machine adds stalls of its own.
            self.assertEqual(
                {group["signature"]: group["count"] for group in groups if group["cause"] != "cpu-wait"},
                {"1|mutex|timeout|look_up": 2, "1|computation|timeout|make_thumbnails": 3,
                 "1|sleep|timeout|retry_later": 4},
            )
            totals = [group["total_ms"] for group in groups]
            self.assertEqual(totals, sorted(totals, reverse=True))
            self.assertAlmostEqual(sum(totals), stalls["total_ms"], places=2)
            for group in groups:
                self.assertEqual(
                    list(group), ["signature", "callback", "source", "cause", "count", "total_ms", "worst_ms", "stack",
                                  "blockers", "origins"]
                )
                if group["cause"] != "cpu-wait":
                    self.assertIn(group["callback"], [frame["name"] for frame in group["stack"]])

        self.gprofctl("report", "O2.json", "--fail-if", "group:1|sleep|timeout|retry_later.count>3", status=1)
        self.gprofctl("report", "O2.json", "--fail-if", "group:1|sleep|timeout|retry_later.count>4")
        each = self.gprofctl("report", "O2.json", "--stalls=each", "--rows", "0").stdout
        self.assertEqual(len(re.findall(r" s, callback retry_later", each)), 4, each)
        self.assertIn("“each”", self.gprofctl("report", "O2.json", "--stalls=all", status=2).stderr)

    def test_a_leak_outlasts_the_ring(self):
        record = [tap.GPROFCTL, "record", "--buffer-size", "1M", "--interval", "100us"]
        recordings = [
            self.spawn(*record, "-o", f"{rate}.json", "--", WORKLOAD, "leak", 8, rate) for rate in (0, 2000000)
        ]
        self.assertEqual([recording.wait(tap.TIMEOUT) for recording in recordings], [0, 0])

        leaking = self.report("2000000.json")
        self.assertIn("recycled", [loss["key"] for loss in leaking["lost_records"]])
        self.assertEqual([growth["name"] for growth in leaking["growth"]], ["Anonymous memory"])
        self.assertAlmostEqual(leaking["growth"][0]["per_second"], 2000000, delta=200000)
        self.assertEqual(self.report("0.json")["growth"], [])

    def test_a_gate_knows_which_stalls_went_unrecorded(self):
        for threshold, limit in (("0", "stalls.count>0"), ("30s", "stalls.worst>1s")):
            env = {"GPROF_STALL": threshold}
            self.gprofctl("record", "-o", "run.json", "--", WORKLOAD, "smooth", env=env)
            self.gprofctl("report", "run.json", "--fail-if", limit, status=2)
        self.gprofctl("report", "run.json", "--fail-if", "stalls.count>0")

    def test_the_manuals_recipe_fails_only_on_a_stall(self):
        manual = (tap.SOURCE_DIR / "docs/comparing-and-ci.md").read_text()
        script, recipe = re.search(r"```sh\n(#!.*?)```.*?```meson\n(.*?)```", manual, re.S).groups()
        (self.dir / "gate.sh").write_text(script)
        (self.dir / "gate.sh").chmod(0o755)
        (self.dir / "programs.ini").write_text(f"[binaries]\ngprofctl = '{tap.GPROFCTL}'\n")

        for argument, status in (("stall", 1), ("smooth", 0)):
            lines = ["project('gated')", f"app = '{WORKLOAD}'", recipe.replace("--self-test", argument)]
            (self.dir / "meson.build").write_text("\n".join(lines))
            self.command("meson", "setup", argument, "--native-file", "programs.ini")
            result = self.command(
                "meson", "test", "-C", argument, "--print-errorlogs", status=status, env={"GPROF_STALL": "1s"}
            )
            self.assertEqual("callback on_timeout" in result.stdout, status == 1, result.stdout)


tap.main()
