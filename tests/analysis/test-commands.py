"""gprofctl report and diff, on files of the fixture profile."""

import json
import os
import pty

import tap


class Commands(tap.TestCase):
    def setUp(self):
        super().setUp()
        self.export("full", "gecko", "full.json")

    def export(self, fixture, exporter, name, **options):
        result = self.command(tap.BUILD_DIR / "tests/support/write-fixture", fixture, exporter, **options)
        (self.dir / name).write_text(result.stdout)
        return result.stdout

    def on_terminal(self, *argv, env):
        reader, writer = pty.openpty()
        self.spawn(tap.GPROFCTL, *argv, stdout=writer, env={"TERM": "xterm", "NO_COLOR": None, **env})
        os.close(writer)
        text = b""
        with open(reader, "rb", buffering=0) as terminal:
            try:
                while chunk := terminal.read(4096):
                    text += chunk
            except OSError:  # how a terminal says that its writer has gone
                pass
        return text.decode()

    def test_the_report_is_the_text_exporters_file(self):
        for fixture in ("full", "empty", "hostile"):
            self.export(fixture, "gecko", "in.json")
            exported = self.export(fixture, "text", "out.txt")
            self.assertEqual(self.gprofctl("report", "in.json").stdout, exported)

    def test_only_a_terminal_gets_colour(self):
        self.assertIn("\033[1mStalls\033[0m", self.on_terminal("report", "full.json", env={}))
        self.assertNotIn("\033", self.on_terminal("report", "full.json", env={"NO_COLOR": "1"}))

    def test_only_a_terminal_gets_the_locale(self):
        german = {**self.german_locale(), "LANGUAGE": "de"}
        self.assertIn("16,5 ms", self.on_terminal("report", "full.json", env=german))
        plain = self.export("full", "text", "c.txt")
        self.assertEqual(self.export("full", "text", "de.txt", env=german), plain)
        for argv in (
            ["report", "full.json", "--json", "--range", "0.01s.."],
            ["report", "full.json", "--fail-if", "startup>0.5s"],
            ["diff", "full.json", "full.json", "--json"],
        ):
            self.assertEqual(self.gprofctl(*argv, env=german).stdout, self.gprofctl(*argv).stdout)

    def test_json_has_the_documented_layout(self):
        report = json.loads(self.gprofctl("report", "full.json", "--json").stdout)
        self.assertEqual((report["format"], report["version"]), ("gprofctl-report", 1))
        self.assertEqual((report["cpu_ms"], report["unsampled_ms"], report["paused_ms"]), (198, 12, 20))
        self.assertEqual(
            report["markers"]["load"],
            dict(count=1, unfinished=0, orphans=0, total_ms=40.5, p50_ms=40.5, p95_ms=40.5, worst_ms=40.5),
        )
        self.assertIsNone(report["markers"]["cache miss"]["p95_ms"])
        times = [(f["name"], f["self_ms"], f["total_ms"]) for f in report["functions"]]
        self.assertLessEqual({("walk", 2, 14), ("init", 10, 10), ("init", 5, 5)}, set(times))
        self.assertEqual(sum(own for _, own, _ in times), 198 - 12)
        stall = report["stalls"]["list"][0]
        self.assertEqual(sum(culprit["time_ms"] for culprit in stall["culprits"]), stall["duration_ms"])

        manual = (tap.SOURCE_DIR / "docs/comparing-and-ci.md").read_text()
        comparison = json.loads(self.gprofctl("diff", "full.json", "full.json", "--json").stdout)
        members = [*report.values(), *comparison.values(), stall["culprits"]]
        items = [value[0] for value in members if value and isinstance(value, list)]
        for layout in (report, report["stalls"], report["frames"], stall, comparison, *items):
            for key in layout if isinstance(layout, dict) else ():
                self.assertIn(f"`{key}`", manual)

    def test_what_was_not_watched_is_null(self):
        report = json.loads(self.gprofctl("report", "full.json", "--json", "--thread", "worker").stdout)
        self.assertEqual([report[key] for key in ("stalls", "frames", "startup")], [None] * 3)
        self.assertEqual(report["cpu_ms"], 45)

    def test_a_stall_that_is_partly_selected_says_so(self):
        report = self.gprofctl("report", "full.json", "--range", "..80ms").stdout
        self.assertIn("70.5 ms (59%) without samples in this selection", report)

    def test_hostile_names_survive_in_json(self):
        self.export("hostile", "gecko", "in.json")
        report = json.loads(self.gprofctl("report", "in.json", "--json").stdout)
        self.assertIn("\033[31mred\033]0;title\a\177\233", report["markers"])

    def test_a_gate_has_three_exit_statuses(self):
        failed = self.gprofctl("report", "full.json", "--fail-if", "stalls.count>0", status=1)
        self.assertIn("blend_pixel", failed.stdout)
        self.gprofctl("report", "full.json", "--fail-if", "startup>10ms")
        self.gprofctl("report", "full.json", "--fail-if", "stalls.count>1", "--range", "0..0.17s")
        (self.dir / "cut.json").write_text("{")
        for argv in (
            ["full.json", "--fail-if", "stalls.count>1"],
            ["full.json", "--fail-if", "stalls.count>0", "--fail-if", "nonsense"],
            ["full.json", "--fail-if", "stalls.count>0", "--during", "absent"],
            ["absent.json", "--fail-if", "stalls.count>0"],
            ["cut.json", "--fail-if", "stalls.count>0"],
        ):
            self.gprofctl("report", *argv, status=2)

    def test_a_gate_leaves_json_whole(self):
        result = self.gprofctl("report", "full.json", "--json", "--fail-if", "frames.late>0", status=1)
        self.assertEqual(json.loads(result.stdout)["frames"]["late"], 1)
        self.assertIn("FAILED frames.late>0", result.stderr)

    def test_a_full_disk_is_an_error(self):
        with open("/dev/full", "w") as full:
            self.assertIn("No space", self.gprofctl("report", "full.json", stdout=full, status=1).stderr)

    def test_diff_takes_several_files_a_side(self):
        self.gprofctl("convert", "full.json", "--range", "..60ms", "-o", "short.json")
        before = ["--before", "short.json", "short.json"]
        after = ["--after=full.json", "full.json", "full.json"]
        result = self.gprofctl("diff", *before, "--thread", "main", *after, "--json")
        comparison = json.loads(result.stdout)
        self.assertEqual((comparison["runs_before"], comparison["runs_after"]), (2, 3))
        changes = {change["name"]: change["change"] for change in comparison["functions_self"]}
        self.assertEqual(changes["blend_pixel"], 20)
        self.assertNotIn("hash_block", changes)
        self.assertIn("given twice", " ".join(comparison["warnings"]))

    def test_diff_writes_a_page(self):
        self.gprofctl("diff", "full.json", "full.json", "-o", "diff.html")
        page = (self.dir / "diff.html").read_text()
        self.assertEqual((page.count('"side":"before"'), page.count('"side":"after"')), (3, 3))

    def test_diff_refuses_what_it_cannot_do(self):
        for argv, reason in (
            (["full.json"], "two files"),
            (["--before", "full.json"], "two files"),
            (["full.json", "--before", "full.json", "--after", "full.json"], "two files"),
            (["full.json", "full.json", "-o", "diff.json"], "diff.html"),
            (["full.json", "full.json", "--thread", "absent"], "full.json: No thread"),
        ):
            self.assertIn(reason, self.gprofctl("diff", *argv, status=2).stderr)


tap.main()
