import gzip

import cases
import gecko
import tap

BROKEN = [
    ("meta.preprocessedProfileVersion", 65, "preprocessedProfileVersion"),
    ("meta.interval", 0, "interval"),
    ("meta.sampleUnits.threadCPUDelta", "\u03bcs", "sampleUnits"),
    ("meta.categories.1.name", "Other", "categories"),
    ("meta.markerSchema.0.name", "Network", "schema.name"),
    ("meta.markerSchema.0.fields.0.key", "cause", "field.key"),
    ("libs.0.breakpadId", "abc", "breakpadId"),
    ("shared", ..., "missing"),
    ("shared.stackTable.prefix.0", 1, "after its prefix"),
    ("shared.stackTable.frame.0", 999, r"frame\[0\]"),
    ("shared.frameTable.func.-1", ..., "length"),
    ("shared.frameTable.subcategory.0", 9, "subcategory"),
    ("shared.frameTable.address.0", 2**60, "address"),
    ("shared.funcTable.name.0", -1, "name"),
    ("shared.nativeSymbols.libIndex.0", 4, "libIndex"),
    ("threads", [], "mainThreadIndex"),
    ("threads.0.pid", 100, "pid"),
    ("threads.2.tid", 101, "tids"),
    ("threads.4.pid", "200", "share a pid"),
    ("threads.0.samples.length", 3, "length"),
    ("threads.0.samples.stack.3", 999, r"stack\[3\]"),
    ("threads.0.samples.time.3", 0, "order"),
    ("threads.0.samples.weight.3", 2, "weight"),
    ("threads.0.samples.gprofState.3", 2, "wait has CPU"),
    ("threads.0.markers.phase.1", 0, "phase"),
    ("threads.0.markers.endTime.1", -1, "ends before"),
    ("threads.0.markers.data.2.type", "Unknown", "no schema"),
    ("threads.0.markers.data.2.source", 1, "source"),
    ("threads.0.markers.data.2.cause.stack", 999, "cause.stack"),
    ("counters.0.mainThreadIndex", 3, "another process"),
    ("gprof.notes.0.process", 3, "note.process"),
    ("gprof.series.0.time.0", 999, "order"),
]

BROKEN_RAW = [
    ("processes", ..., "missing"),
    ("threads.0.name", "main", "GeckoMain"),
    ("threads.0.samples.data.0.0", 999, "stack"),
    ("threads.0.samples.data.0.3", ..., "schema"),
    ("processes.0.threads.0.frameTable.data.0.0", 999, "location"),
]


class Validator(cases.TestCase):
    def test_it_accepts_every_fixture_in_both_layouts(self):
        paths = [self.save(f"{fixture}-{layout}", gzip.compress(self.export(fixture, layout)))
                 for fixture in ("full", "empty", "hostile") for layout in ("processed", "raw")]
        self.command(tap.SOURCE_DIR / "tests/support/validate-gecko", *paths)

    def test_it_rejects_broken_tables(self):
        for layout, breaks in ("processed", BROKEN), ("raw", BROKEN_RAW):
            for path, value, problem in breaks:
                with self.subTest(path), self.assertRaisesRegex(gecko.Invalid, problem):
                    gecko.validate(self.document({path: value}, layout=layout))

    def test_it_rejects_broken_text(self):
        good = self.export()
        for old, new in [
            (b"}\n", b""),
            (b'"stackwalk":1', b'"stackwalk":NaN'),
            (b'"stackwalk"', b'"version"'),
            (b"demo", b"\xff"),
        ]:
            result = self.command(tap.SOURCE_DIR / "tests/support/validate-gecko",
                                  self.save("bad.json", good.replace(old, new)), status=1)
            self.assertIn("bad.json: ", result.stderr)


tap.main()
