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


tap.main()
