"""What tests in Python share: TAP output for unittest cases, and the paths of built programs.

    import tap

    class Report(tap.TestCase):
        def test_a_missing_file_is_named(self):
            result = self.gprofctl("report", "absent.json", status=1)
            self.assertIn("absent.json", result.stderr)

    tap.main()

Register it with `test('report', python, args: files('test-report.py'), protocol: 'tap', env: test_env)`.
Arguments select the cases whose names contain them.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("GPROF_TEST_BUILD_DIR", SOURCE_DIR / "_build"))
GPROFCTL = BUILD_DIR / "gather/tools/cli/gprofctl"

# As under meson: a test that needs a bus starts its own, also when it is run by hand.
os.environ["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"

# Only a hang should reach this, however loaded the machine is.
TIMEOUT = 120


def preloadable(path):
    """A name for PATH that LD_PRELOAD can hold, as that has no way to quote a space."""
    if " " not in str(path):
        return path
    folder = Path(tempfile.mkdtemp(prefix="gprof-test-"))
    atexit.register(shutil.rmtree, folder)
    folder.chmod(0o755)
    (folder / "build").symlink_to(BUILD_DIR)
    return folder / "build" / path.relative_to(BUILD_DIR)


def wait_until(condition, what):
    """Returns CONDITION's first true value."""
    deadline = time.monotonic() + TIMEOUT
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(0.01)
    return value


class TestCase(unittest.TestCase):
    """A case with a folder of its own, `self.dir`, in which its commands run."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="gprof-test-")
        self.addCleanup(folder.cleanup)
        self.dir = Path(folder.name)

    def _options(self, env, options):
        merged = {**os.environ, "LC_ALL": "C.UTF-8", **(env or {})}
        return {
            "cwd": self.dir,
            "env": {name: str(value) for name, value in merged.items() if value is not None},
            **({"errors": "replace"} if options.get("text", True) else {}),
            **({} if "input" in options else {"stdin": subprocess.DEVNULL}),
            **options,
        }

    def command(self, *argv, status=0, env=None, **options):
        """Runs ARGV to its end and captures its output, as text unless text=False.

        STATUS is the exit status to expect, or None for any. ENV is added to ours; None unsets a variable.
        """
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "timeout": TIMEOUT, **options}
        result = subprocess.run([str(word) for word in argv], **self._options(env, options))
        if status is not None:
            self.assertEqual(result.returncode, status, f"{result.args}\n{result.stderr}")
        return result

    def gprofctl(self, *argv, **options):
        return self.command(GPROFCTL, *argv, **options)

    def german_locale(self):
        """Returns an ENV in which numbers have a decimal comma."""
        self.command("localedef", "-i", "de_DE", "-f", "UTF-8", self.dir / "de_DE.UTF-8")
        env = {"LOCPATH": self.dir, "LC_ALL": "de_DE.UTF-8"}
        self.assertEqual(self.command("locale", "decimal_point", env=env).stdout, ",\n")
        return env

    def spawn(self, *argv, env=None, **options):
        """Starts ARGV, and kills it when the case ends. Its output stays out of the TAP stream."""
        options = {"stdout": sys.stderr, **options}
        process = subprocess.Popen([str(word) for word in argv], **self._options(env, options))
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process


class _Result(unittest.TestResult):
    """Prints a line for each case. A skip is a failure: what a test needs must be installed."""

    def __init__(self):
        super().__init__()
        self.n_lines = 0
        self.n_failed = 0

    def _report(self, test, problem=None):
        self.n_lines += 1
        self.n_failed += problem is not None
        name = test.id().removeprefix("__main__.").replace("#", "\\#")
        print(f"{'ok' if problem is None else 'not ok'} {self.n_lines} {name}")
        for line in (problem or "").splitlines():
            print(f"# {line}")
        sys.stdout.flush()

    def addSuccess(self, test):
        self._report(test)

    def addFailure(self, test, err):
        self._report(test, self._exc_info_to_string(err, test))

    addError = addExpectedFailure = addFailure

    def addSkip(self, test, reason):
        self._report(test, f"skipped: {reason}")

    def addUnexpectedSuccess(self, test):
        self._report(test, "was expected to fail")

    def addSubTest(self, test, subtest, err):
        if err is not None:
            self.addFailure(subtest, err)


def main():
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{word}*" for word in sys.argv[1:]] or None
    left_out = os.environ.get("GPROF_TEST_LEAVE_OUT", "").split(":")
    result = _Result()
    classes = loader.loadTestsFromModule(sys.modules["__main__"])
    unittest.TestSuite(case for cases in classes for case in cases if case._testMethodName not in left_out).run(result)
    print(f"1..{result.n_lines}")
    sys.exit(1 if result.n_failed or not result.n_lines else 0)
