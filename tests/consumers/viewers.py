"""Loads exported files into their real viewers. Each gives self time in milliseconds by function name."""

import json
import re
import subprocess
from collections import Counter
from dataclasses import dataclass

import tap

HERE = tap.SOURCE_DIR / "tests/consumers"


def run(*argv):
    result = subprocess.run([str(word) for word in argv], capture_output=True, timeout=tap.TIMEOUT)
    assert result.returncode == 0, f"{argv}\n{result.stderr.decode(errors='replace')}"
    return result.stdout.decode()


def read_in_viewers(**requests):
    """Each request is a viewer's name and a path."""
    arguments = {key: f"{viewer}:{path}" for key, (viewer, path) in requests.items()}
    results = json.loads(run(HERE / "run-node", HERE / "read-in-viewers.mjs", *arguments.values()))
    return {key: results[argument] for key, argument in arguments.items()}


def sum_tracks(result):
    return sum((Counter(dict(track["self"])) for track in result["tracks"]), Counter())


def pprof(path, *options):
    return run("go", "tool", "pprof", "-symbolize=none", *options, path)


def pprof_self_times(path, *options):
    report = pprof(path, "-top", "-unit=ns", "-nodefraction=0", *options)
    rows = re.findall(r"^ *(\d+)ns +\S+% +\S+% +\S+ +\S+%  (.*?)(?: \((?:partial-)?inline\))?$", report, re.M)
    return Counter({name: int(time) / 1e6 for time, name in rows})


def sysprof(path):
    """The capture's frames by type, each a list of fields."""
    frames = {"sample": [], "allocation": [], "mark": [], "log": [], "counter": [], "span": []}
    for line in run(tap.BUILD_DIR / "tests/consumers/read-sysprof", path).split("\n")[:-1]:
        kind, *fields = line.split("\t")
        frames[kind].append(fields)
    return frames


@dataclass
class Gecko:
    """The same sums straight from a Gecko file, as lists of a name and a time: names may repeat."""

    cpu: list
    wall: list
    rounded_cpu: list  # with each thread's stacks rounded to whole intervals
    interval: float
    n_samples: int
    n_tracks: int
    marker_names: list


def read_gecko(path):
    profile = json.loads(path.read_text())
    shared, interval = profile["shared"], profile["meta"]["interval"]
    strings = shared["stringArray"]
    cpu, wall, rounded_cpu = Counter(), Counter(), Counter()
    paths = {None: (None,)}
    for stack, (prefix, frame) in enumerate(zip(shared["stackTable"]["prefix"], shared["stackTable"]["frame"])):
        paths[stack] = (shared["frameTable"]["func"][frame], *paths[prefix])
    for thread in profile["threads"]:
        samples = thread["samples"]
        weights = Counter()
        for stack, weight in zip(samples["stack"], samples["weight"] or [1] * samples["length"]):
            weights[paths[stack]] += weight
        for (func, *_), weight in weights.items():
            key = func, "[unsampled]" if func is None else strings[shared["funcTable"]["name"][func]]
            wall[key] += weight * interval
            if not re.fullmatch(r"\[(idle|blocked.*|waiting for a CPU|before the profiler started)\]", key[1]):
                cpu[key] += weight * interval
                rounded_cpu[key] += int(round(weight, 9) + 0.5) * interval
    return Gecko(
        *([(name, time) for (_, name), time in sums.items() if time > 0] for sums in (cpu, wall, rounded_cpu)),
        interval,
        sum(thread["samples"]["length"] for thread in profile["threads"]),
        sum(thread["samples"]["length"] > 0 for thread in profile["threads"]),
        [strings[name] for thread in profile["threads"] for name in thread["markers"]["name"]],
    )
