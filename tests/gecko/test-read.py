import gzip
import json
import random
import re
import resource
from pathlib import Path

import cases
import gecko
import tap

DAMAGE = [
    ("threads.0.samples.stack.3", 999, "threads[0].samples.stack[3]: the index 999 is out of range"),
    ("threads.0.samples.stack.3", -1, "the index -1 is out of range"),
    ("threads.0.samples.stack.3", 2**64 + 1, "stack[3]: it should be a whole number"),
    ("threads.0.samples.stack.3", 1.5, "it should be a whole number"),
    ("threads.0.samples.stack.3", [1], "it should be a whole number"),
    ("threads.0.samples.time.-1", ..., "samples.time: the column does not have its table’s length"),
    ("threads.0.samples.length", 2, "does not have its table’s length"),
    ("threads.0.samples.length", 2**31 - 1, "does not have its table’s length"),
    ("threads.0.samples.time.0", 1e300, "the time is out of range"),
    ("threads.0.samples.weight.0", -1, "weight[0]: the weight is out of range"),
    ("threads.0.samples.weight.0", 1e300, "the weight is out of range"),
    ("threads.0.samples.gprofState.-1", 4, "4 is out of range"),
    ("threads.0.gprof.process", 3, "threads[0].gprof.process: the index 3"),
    ("threads.0.markers.name.0", 9999, "markers.name[0]: the index 9999"),
    ("threads.0.markers.endTime.1", -1, "it ends before it starts"),
    ("threads.0.markers.data.2.type", "Unknown", "no schema has this name"),
    ("threads.0.markers.data.2.source", ..., "data[2].source: it is missing"),
    ("threads.0.markers.data.2.cause.stack", 999, "cause.stack: the index 999"),
    ("threads.0.gprofUnfinishedEnds", [], "gprofUnfinishedEnds[0]: it is missing"),
    ("threads.1", None, "threads[1]: it should be an object"),
    ("shared.stackTable.prefix.0", 0, "cycle"),
    ("shared.stackTable.prefix.0", 1, "cycle"),
    ("shared.frameTable.func.0", 999, "shared.frameTable.func[0]: the index 999"),
    ("shared.funcTable", ..., "shared.funcTable: it is missing"),
    ("shared.stringArray", {}, "it should be an array"),
    ("libs.0.codeId", "../../etc", "hexadecimal"),
    ("meta.interval", 0, "meta.interval: it should be more than zero"),
    ("meta.markerSchema.0.fields.1.key", "source", "the same key"),
    ("gprof.series.0.time.0", 999, "not in order"),
    ("gprof", ..., "from another tool"),
    ("gprof.version", 2, "from a newer libgprof"),
    ("meta.preprocessedProfileVersion", 75, "newer Gecko profile, version 75"),
    ("meta.preprocessedProfileVersion", 50, "from another tool"),
]


def respell(document, spell):
    """JSON text in which SPELL writes each number."""
    token = r'"(?:[^"\\]|\\.)*"|(-?\d[\d.e+-]*)'
    return re.sub(token, lambda match: spell(match[1]) if match[1] else match[0], json.dumps(document)).encode()


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (200 << 20, 200 << 20))


# Where a newer release may put a value of its own, and what this one reads in its place.
NEWER = [
    ("libs.0.gprofSymbols", 3),
    ("shared.funcTable.gprofKind.0", 1),
    ("threads.0.samples.gprofState.-1", 2),
    ("threads.0.markers.phase.1", 0),
    ("gprof.processes.0.ending", 1),
    ("gprof.series.0.unit", 0),
    ("gprof.notes.0.kind", 1),
]


class Read(cases.TestCase):
    def refuse(self, content, cause, **options):
        result = self.gprofctl("convert", self.save("bad.json", content), "-o", "out.json", status=1, **options)
        self.assertIn("bad.json", result.stderr)
        self.assertIn(cause, result.stderr)
        self.assertFalse((self.dir / "out.json").exists())

    def test_a_file_reads_the_same_however_it_was_saved(self):
        for fixture in "full", "hostile", "empty":
            clean = self.export(fixture)
            document = json.loads(clean)
            pretty = json.dumps(document, indent="\t", ensure_ascii=False)
            variants = {
                "clean": clean,
                "pretty": pretty.encode(),
                "spaced": json.dumps(document, indent=1, separators=(" , ", " : ")).replace("[]", "[ ]").encode(),
                "sorted and escaped": json.dumps(document, sort_keys=True).replace("/", "\\/").encode(),
                "CRLF and BOM": ("\ufeff\r\n" + pretty.replace("\n", "\r\n") + "\r\n").encode(),
                "UTF-16": pretty.encode("utf-16"),
                "gzip": gzip.compress(clean),
                "gzip in two parts": gzip.compress(clean[:99]) + gzip.compress(clean[99:]),
                "1.0": respell(document, lambda number: repr(float(number))),
                "1E+00": respell(document, lambda number: f"{float(number):.17E}"),
                "1e0": respell(document, lambda number: number if "e" in number else number + "e0"),
                "no exponents": respell(document, lambda number: str(int(float(number))) if "e+" in number else number),
                "unknown keys": json.dumps({"": [[{"]": "["}]], **document, "z": {"a": None}}).encode(),
            }
            for name, variant in variants.items():
                with self.subTest(fixture=fixture, variant=name):
                    self.assertEqual(self.rewrite(variant), clean)

    def test_numbers_of_any_length_are_rounded_as_python_does(self):
        generator = random.Random(1)
        numbers = []
        for n_digits in [*range(1, 23)] * 40:
            digits = str(generator.randrange(10 ** (n_digits - 1), 10**n_digits))
            point = generator.randint(0, n_digits)
            numbers.append(generator.choice(["", "-"]) + f"{digits[:point] or 0}.{digits[point:]}".rstrip("."))
        document = self.document()
        document["gprof"]["series"][0].update(length=len(numbers), time=[1] * len(numbers), value="NUMBERS")
        text = self.rewrite(json.dumps(document).replace('"NUMBERS"', f"[{','.join(numbers)}]").encode())
        self.assertEqual([float(value) for value in json.loads(text)["gprof"]["series"][0]["value"]],
                         [float(number) for number in numbers])

    def test_a_payload_reads_the_same_whatever_its_size(self):
        """Small ones without escapes are parsed directly, and the others by json-glib."""
        document = self.document()
        payload = document["threads"][0]["markers"]["data"][2]
        members = json.dumps(payload)[1:-1]
        extras = [
            '"source": "an earlier member of the same key"',
            '"more": {"source": {}, "": true}',
            '"more": [1]',
            '"more": "\\n"',
            *(", ".join(f'"{i}": null' for i in range(count)) for count in range(50, 70)),
            *(f'"more": "{"x" * length}"' for length in range(3900, 4100, 10)),
        ]
        markers = document["threads"][0]["markers"]
        for key, column in markers.items():
            markers[key] = len(extras) if key == "length" else [column[2]] * len(extras)
        document["threads"][0]["gprofUnfinishedEnds"] = []
        clean = self.rewrite(document)
        markers["data"] = "DATA"
        cells = ", ".join(f"{{{extra}, {members}}}" for extra in extras)
        self.assertEqual(self.rewrite(json.dumps(document).replace('"DATA"', f"[{cells}]").encode()), clean)

    def test_a_file_of_the_first_release_still_reads(self):
        profile = gecko.load(self.rewrite((Path(__file__).parent / "version-1.json").read_bytes()))
        main = profile.thread("demo-app")
        self.assertEqual([main.ms(state) for state in gecko.STATES], [100, 4, 16.5, 59.5])
        self.assertEqual(main.self_ms()["blend_pixel"], 50)
        self.assertEqual(main.markers_named("load")[0].data["wait"], 1.5)
        self.assertEqual([process.ending for process in profile.processes], ["none", "signal", "exit"])
        self.assertEqual(profile.series[1].values, [0.1, 99.7, 100, 12.3])
        self.assertEqual(profile.notes_of("lost-records")[0].count, 120)

    def test_the_first_release_s_waits_get_their_reasons(self):
        old = json.loads((Path(__file__).parent / "version-1.json").read_bytes())
        strings = old["shared"]["stringArray"]
        for name, expected in [("[blocked in read]", (2, "read")), ("[blocked]", (2, None)), ("[idle]", (3, None)),
                               ("[waiting for a CPU]", (1, None)), ("[before the profiler started]", (4, None))]:
            renamed = [name if text == "[blocked in read]" else text for text in strings]
            shared = json.loads(self.rewrite({**old, "shared": {**old["shared"], "stringArray": renamed}}))["shared"]
            table = shared["funcTable"]
            rows = zip(table["name"], table["gprofWait"], table["gprofSystemCall"])
            self.assertEqual({(wait, call) for text, wait, call in rows if shared["stringArray"][text] == name},
                             {expected})

    def test_a_wait_s_reason_does_not_come_from_its_name(self):
        document = self.document()
        strings = document["shared"]["stringArray"]
        strings[strings.index("read")] = "fetch"
        strings[strings.index("[blocked in read]")] = "[blocked in fsync]"
        report = json.loads(self.gprofctl("report", self.save("in.json", document), "--json").stdout)
        self.assertEqual(report["waits"][0]["cause"], "read")

    def read_newer(self, document, warning):
        """Returns what DOCUMENT is rewritten as, without the one warning that it must cause."""
        result = self.gprofctl("convert", self.save("newer.json", document), "-o", "-")
        self.assertEqual(result.stderr.count(warning), 1, result.stderr)
        rewritten = json.loads(result.stdout)
        [note] = [note for note in rewritten["gprof"]["notes"] if note["key"] == "newer-file"]
        self.assertIn(warning, note["text"])
        rewritten["gprof"]["notes"].remove(note)
        return rewritten

    def assert_same_data(self, first, second):
        for key in "libs", "threads", "shared", "gprof":
            self.assertEqual(first[key], second[key])

    def test_a_newer_release_s_values_are_read_with_a_warning(self):
        wait = self.document()["shared"]["funcTable"]["gprofWait"].index(3)
        for path, stand_in in [*NEWER, (f"shared.funcTable.gprofWait.{wait}", 2)]:
            with self.subTest(path):
                place = re.sub(r"\.(\d+)", r"[\1]", path.removesuffix(".-1"))
                self.assert_same_data(self.read_newer(self.document({path: 99}), f"first at {place}"),
                                      json.loads(self.rewrite(self.document({path: stand_in}))))

    def test_a_newer_release_s_fields_and_members_are_left_out_with_a_warning(self):
        clean, newer = self.document(), self.document()
        for schema in newer["meta"]["markerSchema"]:
            schema["fields"].insert(0, {"key": "site", "label": "Site", "format": "yet-to-come"})
        self.assert_same_data(self.read_newer(newer, "left out, first at meta.markerSchema[0].fields[0].format"), clean)
        newer = self.document({"gprof.minorVersion": 99, "gprof.heap": {"sites": [1]}})
        self.assert_same_data(self.read_newer(newer, "libgprof 1.99 wrote"), clean)

    def test_escapes_that_are_not_text_become_replacement_characters(self):
        text = self.rewrite(self.document({"threads.0.name": "a\0b\ud800c\udc00\ud800\U0001f389\\u0000"}))
        self.assertEqual(gecko.load(text).threads[0].name, "a\ufffdb\ufffdc\ufffd\ufffd\U0001f389\\u0000")

    def test_damage_is_named(self):
        for path, value, cause in DAMAGE:
            with self.subTest(path=path, value=value):
                self.refuse(self.document({path: value}), cause)

    def test_a_truncated_file_is_called_that(self):
        generator = random.Random(1)
        for whole in self.export("hostile").strip(), gzip.compress(self.export()):
            for length in [len(whole) - 1, *generator.sample(range(2, len(whole)), 20)]:
                with self.subTest(length):
                    self.refuse(whole[:length], "truncated")

    def test_other_files_are_told_apart(self):
        clean = self.export()
        packed = gzip.compress(clean)
        for content, cause in [
            (b"", "empty"),
            (b" \n", "empty"),
            (b"main;work 12\n", "not JSON"),
            (b'{"traceEvents": []}', "Chrome trace"),
            (b'{"name": "package"}', "not a Gecko profile"),
            (self.export(layout="raw"), "raw Gecko profile"),
            (clean + clean, "More text follows the profile, at line 2, byte 1"),
            (clean.replace(b"worker", b"w\xf6rker"), "not UTF-8"),
            (b'{\n"a": [1,]}', "invalid at line 2, byte 9"),
            (b"{'a': 1}", "invalid at line 1, byte 2"),
            (b'{"a": "\0"}', "invalid"),
            (packed[:-8] + bytes(8), "gzip data is damaged"),
        ]:
            with self.subTest(cause):
                self.refuse(content, cause)
        self.assertIn("absent.json", self.gprofctl("convert", "absent.json", "-o", "-", status=1).stderr)
        self.assertIn("directory", self.gprofctl("convert", ".", "-o", "-", status=1).stderr)

    def test_input_past_a_limit_is_refused_in_little_memory(self):
        for content, cause in [
            (b"[" * 200_000, "limit of 32 levels"),
            (b'{"a":' * 33 + b"1" + b"}" * 33, "limit of 32 levels"),
            (self.document({"meta.more": {str(i): 0 for i in range(10_000)}}), "limit of 10000 members"),
            (b'{"a":"' + b"x" * (65 << 20) + b'"}', "64 MiB"),
            (gzip.compress(b"[") + gzip.compress(b"0," * (1 << 23)) * 4096, "limit of 1 GiB"),
        ]:
            with self.subTest(cause):
                self.refuse(content, cause, preexec_fn=limit_memory)

        with open(self.dir / "sparse.json", "wb") as file:
            file.truncate((1 << 30) + 1)
        result = self.gprofctl("convert", "sparse.json", "-o", "-", status=1, preexec_fn=limit_memory)
        self.assertIn("limit of 1 GiB", result.stderr)

    def test_long_columns_need_little_memory(self):
        length = 600_000
        columns = {"stack": [0] * length, "time": list(range(1, length + 1)), "eventDelay": [0] * length,
                   "weight": [1] * length, "gprofState": [0] * length, "length": length}
        text = self.rewrite(self.document({"threads.1.samples": columns}), preexec_fn=limit_memory)
        self.assertEqual(json.loads(text)["threads"][1]["samples"]["time"], columns["time"])


tap.main()
