"""Builds the programs in programs/, and runs the symbolicator over their addresses."""

import functools
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict, namedtuple
from pathlib import Path

import tap

PROGRAMS = Path(__file__).resolve().parent / "programs"
SYMBOLICATE = tap.BUILD_DIR / "tests/symbols/symbolicate"
NONE, EXPORTED, NAMES, LINES = range(4)

Frame = namedtuple("Frame", "name file line function_line function depth")
_builds = tempfile.TemporaryDirectory(prefix="gprof-test-")


def output(*argv):
    return subprocess.run(argv, check=True, capture_output=True, text=True).stdout


@functools.cache
def _compile(compiler, source, flags):
    path = Path(tempfile.mkdtemp(dir=_builds.name)) / "program"
    output(compiler, "-O2", "-Wl,--build-id", *flags, "-o", path, PROGRAMS / source, PROGRAMS / "other.c")
    return path


def build_id(path):
    found = re.search(r"Build ID: (\w+)", output("readelf", "--notes", path))
    return found[1] if found else ""


def symbols(path, *options):
    """From the names of PATH's functions to their addresses and sizes."""
    rows = (line.split() for line in output("nm", "--defined-only", "-S", *options, path).splitlines())
    return {row[3].split("@")[0]: (int(row[0], 16), int(row[1], 16))
            for row in rows if len(row) == 4 and row[2] in "tTwW"}


def line_of(source, text):
    return next(i for i, line in enumerate((PROGRAMS / source).read_text().splitlines(), 1) if text in line)


class Program:
    """A copy that a test may change. `addresses` and `lines` are what the program says of itself."""

    def __init__(self, folder, compiler="gcc", *flags, source="main.c"):
        self.path = Path(shutil.copy(_compile(compiler, source, flags), tempfile.mkdtemp(dir=folder)))
        self.build_id = build_id(self.path)
        reports = [line.split() for line in output(self.path).splitlines()]
        self.addresses = {label: int(address, 16) for label, address, _ in reports}
        self.lines = {label: int(line) for label, _, line in reports}

    def split_off(self, debug_file, *options):
        """Moves symbols and debug information to DEBUG_FILE."""
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        output("objcopy", "--only-keep-debug", *options, self.path, debug_file)
        output("strip", self.path)
        return debug_file

    def under_build_id(self, root):
        return root / ".build-id" / self.build_id[:2] / f"{self.build_id[2:]}.debug"


class Result:
    """`stacks` has each label's frames, outermost first; `facts` has the other lines by their first word."""

    def __init__(self, labels, text):
        self.stacks, self.callbacks, self.facts = {}, {}, defaultdict(list)
        labels = iter(labels)
        for kind, *words in (line.split("\t") for line in text.split("\n")[:-1]):
            if kind == "sample":
                label = next(labels)
                self.stacks[label], self.callbacks[label] = [], words
            elif kind == "frame":
                self.stacks[label].insert(0, Frame(*words[:2], *map(int, words[2:])))
            else:
                self.facts[kind].append(words[0])
        self.level = int(self.facts["level"][0]) if self.stacks else None

    def names(self, label):
        return [frame.name for frame in self.stacks[label]]


class TestCase(tap.TestCase):
    def program(self, *args, **options):
        return Program(self.dir, *args, **options)

    def look_up(self, path, identity, addresses, *options, env=None):
        result = self.command(SYMBOLICATE, *options, path, identity, env=env,
                              input="".join(f"{address:x}\n" for address in addresses.values()))
        self.assertEqual(result.stderr, "")
        return Result(addresses, result.stdout)

    def symbolicate(self, program, *options, env=None):
        return self.look_up(program.path, program.build_id, program.addresses, *options, env=env)

    def assert_has_lines(self, program, result):
        self.assertEqual(result.level, LINES)
        self.assertEqual(result.names("inner"), ["main", "outer", "inner"])
        self.assertEqual({label: stack[-1].line for label, stack in result.stacks.items()}, program.lines)
        self.assertEqual(result.facts["note"], [])

    def assert_has_only_offsets(self, program, result):
        self.assertEqual(result.level, NONE)
        for label, address in program.addresses.items():
            self.assertRegex(" ".join(result.names(label)), rf"^program( \(deleted\))?\+{address:#x}$")
