"""Runs bench-gtk on a display and in a folder of its own."""

import sys

import recording
import tap

bench = recording.TestCase()
try:
    bench.setUp()
    process = bench.spawn(tap.BUILD_DIR / "tests/bench/bench-gtk", *sys.argv[1:], env=bench.display(), stdout=None)
    bench.assertEqual(process.wait(), 0)
finally:
    bench.doCleanups()
