"""The shape that docs/architecture.md describes."""

import graphlib
import os
import re
from pathlib import Path

import tap

# A folder includes only from its own layer and those before it.
LAYERS = ["libgprof/probes/table", "libgprof/recorder/public", "libgprof/recorder/signal", "libgprof/recorder",
          "libgprof", "libgprof/probes", "gather", "exporters/common", "gather/tools", "exporters"]
LIBRARY = tap.BUILD_DIR / "gather/libgprof-1.so"

SOURCES = sorted(path.relative_to(tap.SOURCE_DIR) for top in ["libgprof", "gather", "exporters"]
                 for path in (tap.SOURCE_DIR / top).rglob("*.[ch]"))


def find_includes(source):
    """The project's own headers that SOURCE includes, as the compiler would find them."""
    for name in re.findall(r'^#\s*include [<"](.+)[>"]', (tap.SOURCE_DIR / source).read_text(), re.MULTILINE):
        near = [path for path in (Path(os.path.normpath(source.parent / name)), Path(name)) if path in SOURCES]
        yield from near[:1] or [path for path in SOURCES if path.name == name]


def find_layer(path):
    return LAYERS.index(max((layer for layer in LAYERS if path.is_relative_to(layer)), key=len))


INCLUDES = [(source, header) for source in SOURCES for header in find_includes(source)]


class Folders(tap.TestCase):
    def test_includes_point_down_the_layers(self):
        self.assertIn((Path("gather/capture/gprof-capture.c"), Path("libgprof/gprof-error.h")), INCLUDES)
        self.assertEqual([pair for pair in INCLUDES if find_layer(pair[1]) > find_layer(pair[0])], [])

    def test_no_folders_form_a_circle(self):
        sorter = graphlib.TopologicalSorter()
        for source, header in INCLUDES:
            if source.parent != header.parent:
                sorter.add(str(source.parent), str(header.parent))
        order = list(sorter.static_order())
        self.assertLess(order.index("gather/rings"), order.index("gather/capture"))

    def test_exporters_use_the_public_headers_alone(self):
        public = {header for source, header in INCLUDES if source.name == "gprof.h"} | {Path("gather/gprof.h")}
        self.assertEqual([(source, header) for source, header in INCLUDES if source.parts[0] == "exporters"
                          and header.parts[0] != "exporters" and header not in public], [])

    def test_the_architecture_page_shows_every_folder(self):
        page = (tap.SOURCE_DIR / "docs/architecture.md").read_text()
        folders = {source.parent for source in SOURCES if source.parts[0] != "exporters"}
        self.assertEqual([folder for folder in folders if f"{folder.name}/" not in page], [])

    def test_each_source_file_begins_with_what_it_is_for(self):
        self.assertEqual([source for source in SOURCES if source.suffix == ".c"
                          and not (tap.SOURCE_DIR / source).read_text().startswith("/* ")], [])


class Library(tap.TestCase):
    def loaded_with(self, library):
        return {Path(line.split()[0]).name for line in self.command("ldd", library).stdout.splitlines()}

    def test_it_brings_nothing_beyond_gio_but_the_recorder(self):
        gio = Path(self.command("pkg-config", "--variable=libdir", "gio-2.0").stdout.strip()) / "libgio-2.0.so.0"
        self.assertEqual(self.loaded_with(LIBRARY) - self.loaded_with(gio), {gio.name, "libgprof-recorder.so"})

    def test_it_exports_few_private_functions(self):
        names = self.command("nm", "--dynamic", "--defined-only", "--just-symbols", LIBRARY).stdout.split()
        self.assertIn(len([name for name in names if name.startswith("gprof_private_")]), range(1, 21))


tap.main()
