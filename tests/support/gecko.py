"""Reads and strictly checks the Gecko JSON that libgprof writes. Viewers accept much that is wrong.

    profile = gecko.load(path)            # plain or gzipped; raises gecko.Invalid
    main = profile.threads[0]             # or profile.thread("worker")
    main.samples[0].stack                 # ("main", "on_draw"), root first; () when it could not be sampled
    main.self_ms()["on_draw"], main.total_ms()["main"], main.cpu_ms
    main.markers_named("Stall")[0].data["callback"]
    profile.metadata("tick-source"), profile.notes_of("lost-records"), profile.processes, profile.series
"""

import collections
import gzip
import itertools
import json
import math
import re
from pathlib import Path

STATES = ("running", "runnable", "blocked", "idle")
PHASES = ("instant", "interval", "unfinished", "orphan")
NOTE_KINDS = ("metadata", "warning", "memory", "lost-records", "lost-detail")
ENDINGS = ("none", "unknown", "exit", "signal")
UNITS = ("number", "bytes", "percent")
LEAD_IN = 4
SCRIPT = 4  # a kind of function

# Times are in milliseconds. A sample ends at its time.
Sample = collections.namedtuple("Sample", "time ms state stack event_delay")
Marker = collections.namedtuple("Marker", "name category start end phase schema data stack")
ScriptFrame = collections.namedtuple("ScriptFrame", "name file first_line line")
Note = collections.namedtuple("Note", "kind process key text count bytes")
Process = collections.namedtuple("Process", "name pid parent_pid command_line ending ending_code ticks threads")
Series = collections.namedtuple("Series", "name process unit is_history times values")


class Invalid(AssertionError):
    pass


def _require(condition, problem):
    if not condition:
        raise Invalid(problem)


def _is_number(value):
    return type(value) in (int, float) and math.isfinite(value)


def _is_integer(value):
    """Those that a double cannot hold must be strings."""
    if isinstance(value, str):
        return re.fullmatch(r"-?\d+", value) and abs(int(value)) > 2**53
    return type(value) is int and abs(value) <= 2**53


def _is_text(value):
    return isinstance(value, str)


def _below(length):
    return lambda value: type(value) is int and 0 <= value < length


def _or(other, test):
    return lambda value: value == other or test(value)


def _equal(expected):
    return lambda value: value is expected or (type(value) is type(expected) and value == expected)


def _at_least(least):
    return lambda value: _is_number(value) and value >= least


_NULL = _equal(None)
_LINE = _or(None, lambda value: type(value) is int and value > 0)
_COLORS = "grey transparent purple green orange yellow lightblue blue brown magenta red lightred darkgrey".split()
_RESERVED_TYPES = "GCSlice GCMajor GCMinor IPC Network Jank Text Log CompositorScreenshot".split()
_RESERVED_KEYS = "type stack cause startTime endTime innerWindowID".split()
_FORMATS = {
    "integer": _is_integer,
    "bytes": _is_integer,
    "decimal": lambda value: value in (None, "Infinity", "-Infinity") or _is_number(value),
    "duration": lambda value: _is_number(value) or re.fullmatch(r"-?\d{10,}(\.\d+)?", value),
    "string": _is_text,
    "file-path": _is_text,
    "flow-id": _is_integer,
}


def _check_members(where, members, **tests):
    for key, test in tests.items():
        _require(key in members, f"{where}.{key} is missing")
        _require(test(members[key]), f"{where}.{key} is {members[key]!r}")


def _check_table(where, table, **tests):
    """Returns its length."""
    for key, test in tests.items():
        _require(isinstance(table.get(key), list), f"{where}.{key} is missing")
        _require(len(table[key]) == table["length"], f"{where}.{key} does not have the table's length")
        for row, value in enumerate(table[key]):
            if not test(value):
                raise Invalid(f"{where}.{key}[{row}] is {value!r}")
    return table["length"]


def _check_rising(where, times):
    _require(all(a <= b for a, b in itertools.pairwise(times)), f"{where} is not in order")


def _check_unique(what, values):
    _require(len(set(values)) == len(values), f"{what} are not unique")


def _columns(raw_table):
    """A raw table as a processed one."""
    rows = raw_table["data"]
    _require(all(len(row) == len(raw_table["schema"]) for row in rows), "a row does not fit its schema")
    return {"length": len(rows), **{key: [row[i] for row in rows] for key, i in raw_table["schema"].items()}}


def _check_meta(meta, fields_key):
    """Returns each schema's fields by its name."""
    units = {"time": "ms", "eventDelay": "ms", "threadCPUDelta": "\u00b5s"}
    _check_members("meta", meta, version=_equal(34), startTime=_is_number, interval=_at_least(1e-6), product=_is_text,
                   profilingStartTime=_is_number, profilingEndTime=_at_least(meta["profilingStartTime"]),
                   sampleUnits=_equal(units))
    _require(meta["categories"][0]["color"] == "grey", "the first category is not grey")
    _check_unique("categories", [category["name"] for category in meta["categories"]])
    for category in meta["categories"]:
        _check_members("category", category, name=_is_text, color=_COLORS.__contains__, subcategories=len)
    for section in meta["extra"]:
        for entry in section["entries"]:
            _check_members("meta.extra", entry, label=_is_text, format=_equal("string"), value=_is_text)
    _check_unique("schemas", [schema["name"] for schema in meta["markerSchema"]])
    for schema in meta["markerSchema"]:
        _check_members("schema", schema, name=lambda name: name and name not in _RESERVED_TYPES, display=len)
        _check_unique("a schema's keys", [field["key"] for field in schema[fields_key]])
        for field in schema[fields_key]:
            _check_members("field", field, key=lambda key: key not in _RESERVED_KEYS, label=_is_text,
                           format=_FORMATS.__contains__)
    return {schema["name"]: schema[fields_key] for schema in meta["markerSchema"]}


def _check_libraries(libraries):
    for library in libraries:
        _check_members("library", library, arch=_is_text, name=_is_text, path=_is_text, debugName=_is_text,
                       debugPath=_is_text, breakpadId=re.compile("[0-9A-F]{32}0").fullmatch,
                       codeId=_or(None, re.compile("([0-9a-f]{2})+").fullmatch))


def _check_frame_categories(frames, categories):
    _check_table("frameTable", frames, category=_below(len(categories)), line=_LINE, column=_NULL)
    for category, subcategory in zip(frames["category"], frames["subcategory"], strict=True):
        _require(_below(len(categories[category]["subcategories"]))(subcategory), "a subcategory is out of range")


def _check_stacks(stacks, n_frames):
    length = _check_table("stackTable", stacks, frame=_below(n_frames), prefix=_or(None, _below(stacks["length"])))
    for row, prefix in enumerate(stacks["prefix"]):
        _require(prefix is None or prefix < row, f"stack {row} does not come after its prefix")
    _check_unique("stacks", list(zip(stacks["prefix"], stacks["frame"])))
    return length


def _check_samples(samples, n_stacks, interval):
    length = _check_table("samples", samples, stack=_or(None, _below(n_stacks)), time=_is_number,
                          eventDelay=_or(None, _at_least(0)), threadCPUDelta=_at_least(0))
    _check_rising("samples.time", samples["time"])
    if samples.get("weight") is not None:
        _check_table("samples", samples, weight=_at_least(0))
    for cpu, weight in zip(samples["threadCPUDelta"], samples.get("weight") or [1] * length):
        _require(cpu == 0 or math.isclose(cpu / 1000, weight * interval), "threadCPUDelta contradicts the weight")


def _check_markers(markers, n_strings, meta, schemas, check_stack):
    _check_table("markers", markers, name=_below(n_strings), phase=_below(4), startTime=_or(None, _is_number),
                 endTime=_or(None, _is_number), category=_below(len(meta["categories"])),
                 data=_or(None, lambda data: isinstance(data, dict)))
    unfinished = set()
    for name, phase, start, end, data in zip(*(markers[key] for key in "name phase startTime endTime data".split())):
        _require((start is None, end is None) == (phase == 3, phase in (0, 2)), "a marker's times contradict its phase")
        _require(phase != 1 or start <= end, "a marker ends before it starts")
        _require(phase != 3 or name not in unfinished, "the viewer would join an orphan to an unfinished marker")
        if phase == 2:
            unfinished.add(name)
        if data is not None:
            _require("type" not in data or data["type"] in schemas, "a marker's type has no schema")
            fields = {field["key"]: _FORMATS[field["format"]] for field in schemas.get(data.get("type"), [])
                      if field["format"] != "flow-id" or field["key"] in data}
            _check_members("payload", data, **fields)
            _require(set(data) - set(fields) <= {"type", "cause", "stack"}, "a payload has keys outside its schema")
            check_stack(data)


def _check_counter(counter, samples):
    _check_members("counter", counter, name=_is_text, category=_is_text, description=_is_text)
    _check_table("counter", samples, time=_is_number, count=_is_number)
    _check_rising("counter.time", samples["time"])


def _check_shared(shared, n_libraries, categories):
    string = _below(len(shared["stringArray"]))
    _require(all(map(_is_text, shared["stringArray"])), "stringArray holds something else")
    n_sources = _check_table("sources", shared["sources"], id=_NULL, filename=string, startLine=_equal(1),
                             startColumn=_equal(1), sourceMapURL=_NULL, content=_or(None, _is_text))
    _check_table("sourceLocationTable", shared["sourceLocationTable"], source=_NULL, line=_NULL, column=_NULL)
    n_resources = _check_table("resourceTable", shared["resourceTable"], lib=_below(n_libraries), name=string,
                               host=_NULL, type=_equal(1))
    n_symbols = _check_table("nativeSymbols", shared["nativeSymbols"], libIndex=_below(n_libraries), name=string,
                             address=_is_integer, functionSize=_or(None, _is_integer))
    n_functions = _check_table("funcTable", shared["funcTable"], name=string, isJS=lambda value: type(value) is bool,
                               relevantForJS=_equal(False), resource=_or(-1, _below(n_resources)),
                               source=_or(None, _below(n_sources)), lineNumber=_LINE, columnNumber=_NULL,
                               originalLocation=_NULL, gprofKind=_below(SCRIPT + 1))
    _require(shared["funcTable"]["isJS"] == [kind == SCRIPT for kind in shared["funcTable"]["gprofKind"]], "isJS contradicts the kind")
    n_frames = _check_table("frameTable", shared["frameTable"], address=_is_integer, inlineDepth=_at_least(0),
                            func=_below(n_functions), nativeSymbol=_or(None, _below(n_symbols)),
                            innerWindowID=_NULL, originalLocation=_NULL)
    _check_frame_categories(shared["frameTable"], categories)
    return _check_stacks(shared["stackTable"], n_frames)


def _check_extension(extension):
    _check_members("gprof", extension, version=_equal(1), originRealNs=_is_integer, originMonotonicNs=_is_integer,
                   clockId=_is_text, start=_is_number, end=_at_least(extension["start"]))
    process = _below(len(extension["processes"]))
    _check_unique("process ids", [row["id"] for row in extension["processes"]])
    for row in extension["processes"]:
        _check_members("process", row, name=_is_text, commandLine=_is_text, pid=_is_integer, parentPid=_is_integer,
                       start=_is_number, end=_at_least(row["start"]), ending=_below(4), ticks=_is_integer)
    for row in extension["series"]:
        _check_members("series", row, name=_is_text, process=process, unit=_below(3))
        _check_table("series", row, time=_is_number, value=_is_number)
        _check_rising("series.time", row["time"])
    for row in extension["notes"]:
        _check_members("note", row, kind=_below(5), process=_or(None, process), key=_is_text, text=_is_text,
                       count=_is_integer, bytes=_is_integer)


def _check_heaps(heaps, n_processes, n_stacks, n_strings):
    stack = _or(None, _below(n_stacks))
    _check_unique("heaps' processes", [row["process"] for row in heaps])
    for row in heaps:
        _check_members("heap", row, process=_below(n_processes), start=_is_number, end=_at_least(row["start"]))
        _check_table("heap.blocks", row["blocks"], time=_is_number, address=_is_integer, size=_at_least(1),
                     weight=_at_least(1), stack=stack, tid=_is_integer)
        _check_table("heap.totals", row["totals"], bytes=_is_integer, count=_is_integer, samples=_is_integer, stack=stack)
        _check_table("heap.objects", row["objects"], time=_is_number, type=_below(n_strings), count=_at_least(1), stack=stack)


def _check_states(samples):
    if samples["gprofState"] is not None:
        _check_table("samples", samples, gprofState=_below(LEAD_IN + 1))
        _require(samples["gprofState"][-1:] != [LEAD_IN], "a lead-in has no sample")
        for state, cpu in zip(samples["gprofState"], samples["threadCPUDelta"]):
            _require(state in (0, LEAD_IN) or cpu == 0, "a wait has CPU time")


def _check_processed(document):
    meta, threads = document["meta"], document["threads"]
    _check_members("meta", meta, preprocessedProfileVersion=_equal(64), symbolicated=_equal(True))
    schemas = _check_meta(meta, "fields")
    n_stacks = _check_shared(document["shared"], len(document["libs"]), meta["categories"])
    _check_extension(document["gprof"])
    _check_heaps(document["gprof"].get("heaps", []), len(document["gprof"]["processes"]), n_stacks,
                 len(document["shared"]["stringArray"]))

    def check_stack(data):
        if "cause" in data:
            _check_members("cause", data["cause"], stack=_below(n_stacks), time=_is_number)

    owners = {}
    for thread in threads:
        _check_members("thread", thread, name=_is_text, pid=_is_text, processName=_is_text, registerTime=_is_number,
                       unregisterTime=_or(None, _at_least(thread["registerTime"])), processStartupTime=_is_number)
        _check_members("samples", thread["samples"], weightType=_equal("samples"))
        _check_samples(thread["samples"], n_stacks, meta["interval"])
        _check_markers(thread["markers"], len(document["shared"]["stringArray"]), meta, schemas, check_stack)
        if (allocations := thread.get("nativeAllocations")) is not None:
            _check_table("nativeAllocations", allocations, time=_is_number, weight=_is_integer,
                         stack=_or(None, _below(n_stacks)), memoryAddress=_is_integer, threadId=_is_integer)
            _check_rising("nativeAllocations.time", allocations["time"])
        if (own := thread["gprof"]) is not None:
            _check_members("thread.gprof", own, process=_below(len(document["gprof"]["processes"])), end=_is_number)
            _require(owners.setdefault(thread["pid"], own["process"]) == own["process"], "processes share a pid")
            _require(len(thread["gprofUnfinishedEnds"]) == thread["markers"]["phase"].count(2), "an end is missing")
            _check_states(thread["samples"])
    _check_unique("main threads", [thread["pid"] for thread in threads if thread["isMainThread"]])
    for entry in document["counters"] + document["profilerOverhead"]:
        _check_members("counter", entry, mainThreadIndex=_below(len(threads)))
        _require(threads[entry["mainThreadIndex"]]["pid"] == entry["pid"], "a counter's thread is another process's")
    for counter in document["counters"]:
        _check_counter(counter, counter["samples"])
    return threads


def _check_raw_thread(thread, meta, schemas):
    frames = _columns(thread["frameTable"])
    _check_frame_categories(frames, meta["categories"])
    n_frames = _check_table("frameTable", frames, location=_below(len(thread["stringTable"])))
    n_stacks = _check_stacks(_columns(thread["stackTable"]), n_frames)

    def check_stack(data):
        if "stack" in data:
            _check_table("stack", _columns(data["stack"]["samples"]), stack=_below(n_stacks), time=_is_number)

    _check_samples(_columns(thread["samples"]), n_stacks, meta["interval"])
    _check_markers(_columns(thread["markers"]), len(thread["stringTable"]), meta, schemas, check_stack)


def _check_raw(document):
    schemas = _check_meta(document["meta"], "data")
    processes = [document, *document["processes"]]
    _check_unique("pids", [process["threads"][0]["pid"] for process in processes])
    for process in processes:
        _require(process["meta"]["categories"] == document["meta"]["categories"], "processes differ in categories")
        for thread in process["threads"]:
            _check_raw_thread(thread, document["meta"], schemas)
        for counter in process.get("counters", []):
            _require(any(thread["name"] == "GeckoMain" for thread in process["threads"]), "a counter has no GeckoMain")
            _check_counter(counter, _columns(counter["samples"]))
    return [thread for process in processes for thread in process["threads"]]


def validate(document):
    """Raises Invalid unless DOCUMENT, parsed JSON in either layout, is right."""
    try:
        _require(next(iter(document)) == "meta", "meta is not the first key")
        _check_libraries(document["libs"])
        threads = (_check_processed if "preprocessedProfileVersion" in document["meta"] else _check_raw)(document)
        _require(threads, "there is no thread")
        _check_unique("tids", [str(thread["tid"]) for thread in threads])
    except (KeyError, IndexError, TypeError, ValueError, StopIteration) as error:
        raise Invalid(f"something is missing or of the wrong type: {error!r}") from error


def _unique_members(pairs):
    _check_unique("an object's keys", [key for key, _ in pairs])
    return dict(pairs)


def parse(source):
    """Returns the valid document in SOURCE, a path or bytes."""
    data = source if isinstance(source, bytes) else Path(source).read_bytes()
    try:
        text = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode()
        document = json.loads(text, object_pairs_hook=_unique_members,
                              parse_constant=lambda word: _require(False, f"{word} is not JSON"))
    except (ValueError, EOFError) as error:
        raise Invalid(f"not JSON: {error}") from error
    validate(document)
    return document


class Thread:
    """Has name, tid, process (an index), pid, is_main, unsampled, samples, markers, cpu_ms and json."""

    def __init__(self, profile, thread):
        own = thread["gprof"]
        self.json, self.name, self.tid, self.process = thread, thread["name"], own["tid"], own["process"]
        self.is_main, self.unsampled = own["isMain"], own["unsampled"]
        self.pid = profile.json["gprof"]["processes"][self.process]["pid"]
        self.samples = list(self._read_samples(profile, thread["samples"]))
        self.markers = sorted(self._read_markers(profile, thread), key=lambda marker: marker.start)
        self.cpu_ms = self.ms("running")

    @staticmethod
    def _read_samples(profile, table):
        weights, states = table["weight"] or [1] * table["length"], table["gprofState"] or [0] * table["length"]
        lead_in = 0
        rows = zip(table["time"], weights, states, table["stack"], table["eventDelay"])
        for time, weight, state, stack, delay in rows:
            if state != LEAD_IN:
                yield Sample(time, (lead_in + weight) * profile.interval, STATES[state], profile.names(stack), delay)
            lead_in = weight if state == LEAD_IN else 0

    @staticmethod
    def _read_markers(profile, thread):
        table, meta, ends = thread["markers"], profile.json["meta"], iter(thread["gprofUnfinishedEnds"])
        schemas = {schema["name"]: schema for schema in meta["markerSchema"]}
        for name, category, start, end, phase, data in zip(
            *(table[key] for key in "name category startTime endTime phase data".split())
        ):
            data = data or {}
            schema = schemas.get(data.get("type"), {"name": None, "fields": []})
            yield Marker(
                profile.json["shared"]["stringArray"][name],
                meta["categories"][category]["name"],
                end if phase == 3 else start,
                next(ends) if phase == 2 else start if phase == 0 else end,
                PHASES[phase],
                schema.get("gprofName", schema["name"]),
                {field.get("gprofKey", field["key"]): data.get(field["key"]) for field in schema["fields"]},
                profile.names(data.get("cause", {}).get("stack")),
            )

    def ms(self, state=None):
        return sum(sample.ms for sample in self.samples if state in (None, sample.state))

    def _add_up(self, state, names_of):
        totals = collections.Counter()
        for sample in self.samples:
            for name in names_of(sample.stack) if state in (None, sample.state) else ():
                totals[name] += sample.ms
        return totals

    def self_ms(self, state=None):
        """Milliseconds by leaf; time without a stack is under None."""
        return self._add_up(state, lambda stack: stack[-1:] or [None])

    def total_ms(self, state=None):
        return self._add_up(state, set)

    def markers_named(self, name):
        return [marker for marker in self.markers if marker.name == name]


class Profile:
    """A processed profile. Has interval, start, end, threads, processes, series, notes and json."""

    def __init__(self, document):
        meta, own = document["meta"], document["gprof"]
        self.json, self.interval = document, meta["interval"]
        self.start, self.end = own["start"], own["end"]
        self._names = {None: ()}
        self.threads = [Thread(self, thread) for thread in document["threads"] if thread["gprof"] is not None]
        self.processes = [
            Process(row["name"], row["pid"], row["parentPid"], row["commandLine"], ENDINGS[row["ending"]],
                    row["endingCode"], row["ticks"], [])
            for row in own["processes"]
        ]
        for thread in self.threads:
            self.processes[thread.process].threads.append(thread)
        self.series = [
            Series(row["name"], row["process"], UNITS[row["unit"]], row["isHistory"], row["time"], row["value"])
            for row in own["series"]
        ]
        self.notes = [Note(**{**row, "kind": NOTE_KINDS[row["kind"]]}) for row in own["notes"]]

    def names(self, stack):
        """The function names of a stack, root first."""
        if stack not in self._names:
            shared, names, row = self.json["shared"], [], stack
            while row is not None:
                function = shared["frameTable"]["func"][shared["stackTable"]["frame"][row]]
                names.append(shared["stringArray"][shared["funcTable"]["name"][function]])
                row = shared["stackTable"]["prefix"][row]
            self._names[stack] = tuple(reversed(names))
        return self._names[stack]

    def script_stacks(self):
        """The script frames of every stack that has some, root first, as a set."""
        shared, stacks = self.json["shared"], []
        frames, functions, strings = shared["frameTable"], shared["funcTable"], shared["stringArray"]
        for prefix, frame in zip(shared["stackTable"]["prefix"], shared["stackTable"]["frame"]):
            stack, function = () if prefix is None else stacks[prefix], frames["func"][frame]
            if functions["isJS"][function]:
                source = functions["source"][function]
                file = None if source is None else strings[shared["sources"]["filename"][source]]
                stack += (ScriptFrame(strings[functions["name"][function]], file, functions["lineNumber"][function], frames["line"][frame]),)
            stacks.append(stack)
        return set(stacks) - {()}

    def thread(self, name):
        """The only thread of that name."""
        found = [thread for thread in self.threads if thread.name == name]
        _require(len(found) == 1, f"{len(found)} of {[thread.name for thread in self.threads]} are {name!r}")
        return found[0]

    def notes_of(self, kind):
        return [note for note in self.notes if note.kind == kind]

    def metadata(self, key):
        """The first value for KEY in any process, or None."""
        return next((note.text for note in self.notes_of("metadata") if note.key == key), None)


def load(source):
    """Validates SOURCE, a path or bytes in the processed layout, and returns its Profile."""
    return Profile(parse(source))
