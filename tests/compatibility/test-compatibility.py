"""The promises that every later release must keep."""

import re
import shlex
from xml.etree import ElementTree

import gecko
import session
import tap

STORED = tap.SOURCE_DIR / "tests/compatibility"
BUILT = tap.BUILD_DIR / "tests/compatibility"
PLUGIN = {"GPROF_EXPORTER_PATH": BUILT}
# A profile holds none of these, so a plugin is never handed one.
OUTSIDE_PROFILES = {"GprofFunctionRole", "GprofError", "GprofLibraryFamily", "GprofMarkFlags", "GprofMarkerKind", "GprofOptionType", "GprofState"}


class Library(tap.TestCase):
    def exported(self, library):
        names = self.command("nm", "--dynamic", "--defined-only", "--just-symbols", tap.BUILD_DIR / library).stdout
        return sorted(name for name in names.split() if not name.startswith("__odr_asan"))

    def test_the_exported_symbols_are_the_listed_ones(self):
        public = [name for name in self.exported("gather/libgprof-1.so") if not name.startswith("gprof_private_")]
        self.assertEqual(public, (STORED / "symbols.txt").read_text().split())

    def test_nothing_else_can_clash_with_a_host_s_names(self):
        for name in self.exported("libgprof/recorder/libgprof-recorder.so"):
            self.assertRegex(name, "^gprof_")
        for plugin in (tap.BUILD_DIR / "exporters").glob("*.so"):
            self.assertEqual(self.exported(plugin), ["gprof_exporter_query_v1"], plugin)

    def flags(self):
        return shlex.split(self.command("pkg-config", "--cflags", "libgprof-1",
                                        env={"PKG_CONFIG_PATH": tap.BUILD_DIR / "meson-uninstalled"}).stdout)

    def test_the_table_of_releases_has_every_value_of_the_headers(self):
        headers = self.command("cc", "-E", "-P", *self.flags(), "-", input="#include <gprof.h>").stdout
        declared = {}
        for body, name in re.findall(r"typedef enum\s*{([^}]*)}\s*(Gprof\w+);", headers):
            if name not in OUTSIDE_PROFILES:
                declared[name], value = [], -1
                for number in re.findall(r"GPROF_\w+(?:\s*=\s*(\d+))?", body):
                    declared[name].append(value := int(number or value + 1))
        rows = map(str.split, self.command(BUILT / "list-values").stdout.splitlines())
        self.assertEqual({name: list(map(int, values)) for name, *values in rows}, declared)

    def test_the_headers_suit_c_and_cxx_with_and_without_the_library(self):
        flags = self.flags()
        code = '#include <gprof.h>\nvoid f (GApplication *a, int n) { gprof_attach (a); GPROF_SCOPE ("a", "b"); gprof_mark_printf ("a", "b", "%d", n); }'
        for language in (["-xc", "-std=c99"], ["-xc++", "-std=c++11"]):
            for switch, expected in [("-UGPROF_DISABLE", True), ("-DGPROF_DISABLE", False)]:
                self.command("cc", *language, switch, "-Wall", "-Wextra", "-Werror", *flags, "-c", "-o", "f.o", "-", input=code)
                needed = self.command("nm", "--undefined-only", "--just-symbols", "f.o").stdout.split()
                self.assertEqual("gprof_attach" in needed, expected)
                self.assertEqual(any("gprof" in name for name in needed), expected)


class Release1_0(session.TestCase):
    def test_its_program_runs(self):
        self.command(BUILT / "program", "p.json")
        profile = gecko.load(self.dir / "p.json")
        markers = {marker.name: marker for marker in profile.threads[0].markers if marker.category == "stored"}
        self.assertEqual(set(markers), {"scope", "plain", "stack", "printf", "values", "text"})
        self.assertEqual(markers["values"].data, {"file": "/a", "size": 7})
        self.assertIn("label", markers["stack"].stack)
        self.assertEqual(profile.metadata("release"), "1.0")

    def test_its_plugin_reads_its_profile(self):
        self.gprofctl("convert", tap.SOURCE_DIR / "tests/gecko/version-1.json", "-o", "p.stored", env=PLUGIN)
        self.assertEqual((self.dir / "p.stored").read_text(), (STORED / "1.0/threads.txt").read_text())

    def test_its_bus_members_are_on_the_live_object(self):
        live = self.command("gdbus", "introspect", "-e", "-x", "-d", self.host().name, "-o", session.OBJECT).stdout
        members = {
            " ".join([part.tag, part.get("name"), *(f"{item.get('direction', item.tag)}:{item.get('type')}"
                                                    for item in part.iter() if item.get("type"))])
            for part in ElementTree.fromstring(live).find(f"interface[@name='{session.INTERFACE}']")
        }
        self.assertLessEqual(set((STORED / "1.0/bus.txt").read_text().splitlines()), members)


tap.main()
