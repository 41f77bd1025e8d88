import gzip
import json
import os

import cases
import gecko
import tap

BUILD_ID = "a1b2c3d4e5f60718"


class Convert(cases.TestCase):
    def test_it_writes_several_formats_from_standard_input(self):
        self.gprofctl("convert", "-", "-o", "out.json.gz", "-o", "out.folded", input=self.export(), text=False)
        self.assertEqual(gzip.decompress((self.dir / "out.json.gz").read_bytes()), self.export())
        self.assertIn(";on_draw;blend_pixel ", (self.dir / "out.folded").read_text())

    def test_it_can_replace_its_input(self):
        self.gprofctl("convert", self.save("same.json", self.document()), "-o", "same.json")
        self.assertEqual((self.dir / "same.json").read_bytes(), self.export())

    def test_it_selects(self):
        profile = gecko.load(self.rewrite(self.export(), "--during", "Paint", "--thread", "demo-app"))
        self.assertEqual([thread.self_ms() for thread in profile.threads], [{"blend_pixel": 50, "on_draw": 20}])

    def test_bad_options_are_found_before_the_input_is_read(self):
        for options, cause in [((), "-o FILE"), (("-o", "-", "--debug-dir", "nowhere"), "nowhere"),
                               (("-o", "-", "--range", "soon"), "soon"), (("-o", "-", "-O", "layout=x"), "raw")]:
            self.assertIn(cause, self.gprofctl("convert", "absent.json", *options, status=2).stderr)

    def test_a_debug_folder_adds_names(self):
        (self.dir / "code.c").write_text("int secret (int x) { return x * 3; }\n")
        (self.dir / "debug/.build-id" / BUILD_ID[:2]).mkdir(parents=True)
        debug_file = self.dir / "debug/.build-id" / BUILD_ID[:2] / f"{BUILD_ID[2:]}.debug"
        self.command("cc", "-g", "-shared", f"-Wl,--build-id=0x{BUILD_ID}", "code.c", "-o", debug_file)
        symbols = [line.split() for line in self.command("nm", debug_file).stdout.splitlines()]
        document = self.document({"libs.1.path": str(self.dir / "gone.so")})
        addresses = document["shared"]["frameTable"]["address"]
        addresses[addresses.index(0x1A2B30)] = next(int(row[0], 16) + 1 for row in symbols if row[-1] == "secret")

        without = gecko.load(self.rewrite(document, "--symbolicate")).threads[0].self_ms()
        self.assertEqual((without["secret"], without["blend_pixel"]), (0, 50))
        named = gecko.load(self.rewrite(document, "--debug-dir", "debug")).threads[0].self_ms()
        self.assertEqual((named["secret"], named["blend_pixel"]), (8, 50))

    def test_sources_are_embedded_on_request(self):
        source = self.save("draw.c", b"void on_draw (void) {} /* \xff </script> */\n")
        os.mkfifo(self.dir / "pipe.c")
        document = self.document()
        strings = document["shared"]["stringArray"]
        strings[strings.index("src/draw.c")] = str(source)
        strings[strings.index("src/hash.c")] = str(self.dir / "pipe.c")
        self.assertEqual(set(json.loads(self.rewrite(document))["shared"]["sources"]["content"]), {None})

        result = self.gprofctl("convert", "in.json", "-O", "sources=true", "-o", "out.json")
        self.assertIn("could not be embedded: 5 of 6", result.stderr)
        self.assertEqual(set(gecko.parse(self.dir / "out.json")["shared"]["sources"]["content"]),
                         {None, "void on_draw (void) {} /* \ufffd </script> */\n"})
        self.assertIn("not carried over", self.gprofctl("convert", "out.json", "-o", "-").stderr)
        self.gprofctl("convert", "in.json", "-O", "sources=true", "-O", "layout=raw", "-o", "-", status=2)

    def test_the_raw_layout_refuses_to_grow_without_bound(self):
        self.save("long.json", self.document({"threads.0.samples.weight.1": 1e9}))
        result = self.gprofctl("convert", "long.json", "-O", "layout=raw", "-o", "raw.json", status=1)
        self.assertIn("Use the processed layout", result.stderr)
        self.assertFalse((self.dir / "raw.json").exists())

    def test_a_german_locale_changes_no_byte(self):
        german = self.german_locale()
        for fixture in "full", "hostile":
            self.assertEqual(self.export(fixture, "raw", env=german), self.export(fixture, "raw"))
            self.assertEqual(self.rewrite(self.export(fixture), env=german), self.export(fixture))


tap.main()
