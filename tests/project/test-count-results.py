"""build-aux/check's totals must miss no kind of failure."""

import json

import tap


class CountResults(tap.TestCase):
    def count(self, result, stdout):
        (self.dir / "log").write_text(json.dumps({"name": "program", "result": result, "stdout": stdout}))
        lines = self.command(tap.SOURCE_DIR / "build-aux/count-results", "log").stdout.splitlines()
        return [line.startswith("ok") for line in lines]

    def test_each_case_counts_once(self):
        self.assertEqual(self.count("OK", "1..2\nok 1 a\n# okay\nok 2 b\n"), [True, True])
        self.assertEqual(self.count("FAIL", "ok 1 a\nnot ok 2 b\n"), [True, False])
        self.assertEqual(self.count("OK", "a benchmark's table\n"), [True])

    def test_a_skip_fails(self):
        self.assertEqual(self.count("OK", "ok 1 a\nok 2 b # SKIP no tool\n"), [True, False])
        self.assertEqual(self.count("SKIP", "1..0 # SKIP\n"), [False])

    def test_a_crash_or_a_timeout_after_good_cases_fails(self):
        for result in ("ERROR", "TIMEOUT"):
            self.assertEqual(self.count(result, "1..2\nok 1 a\n"), [True, False])

    def test_a_failure_is_shown_briefly(self):
        programs = [
            {"name": "good", "result": "OK", "stdout": "ok 1 a\n# a remark\n"},
            {"name": "bad", "result": "FAIL", "stdout": "ok 1 b\nnot ok 2 c\n",
             "stderr": "the start\n" + "filler\n" * 1000 + "the end\n"},
        ]
        (self.dir / "log").write_text("".join(json.dumps(program) + "\n" for program in programs))
        text = self.command(tap.SOURCE_DIR / "build-aux/show-failures", "log").stdout
        self.assertRegex(text, r"(?s)^-- bad: FAIL\n +not ok 2 c\n +the start\n.*972 more lines.*the end\n")
        self.assertLess(text.count("\n"), 40)


tap.main()
