"""Names that are learned from the running process, held against the symbols of an unstripped build."""

import json
import platform
import re
import shlex
import signal
import tempfile
from pathlib import Path

import recording
import tap
from symbols import PROGRAMS, output, symbols

# By symbol. Every other function of the library must keep its offset.
NAMES = {
    "base_class_init": "Base.class_init",
    "base_init": "Base.instance_init",
    "base_grow": "Base.vfunc@136",
    "base_rang": "Base::rang",
    "base_knocked": "Base::knocked-twice",
    "child_finalize": "Child.finalize",
    "child_grow": "Child.vfunc@136",
    "child_rang": "Child::rang",
    "child_knocked": "Child::knocked-twice",
    "child_get_n_items": "Child.get_n_items",
    "child_face_own": "Child.Face.vfunc@16",
    "face_inherited": "Face.vfunc@24",
    "impostor_grow": "GtkLayoutManager.vfunc@136",
    "source_dispatch": "GSource.dispatch",
}
NAMELESS = {"shared_by_types", "shared_by_slots", "pointed_into"}
# Too short to be sure of a sample.
BRIEF = {"child_class_init": "Child.class_init", "impostor_class_init": "GtkLayoutManager.class_init",
         "face_default_init": None, "late_class_init": "Late.class_init"}
LATE = {"late_grow": "Late.vfunc@136"}


def read_frames(path):
    """For each frame in a library: its name, address, and function's name, whether that is learned, and its type."""
    document = json.loads(path.read_text())
    shared = document["shared"]
    functions = shared["funcTable"]
    for address, index in zip(shared["frameTable"]["address"], shared["frameTable"]["func"]):
        if functions["resource"][index] >= 0:
            yield (document["libs"][functions["resource"][index]]["name"], address,
                   shared["stringArray"][functions["name"][index]], functions["gprofLearned"][index],
                   functions["gprofType"][index])


def list_learned(path):
    return {(name, type_name) for _, _, name, is_learned, type_name in read_frames(path) if is_learned}


class Learned(recording.TestCase):
    @classmethod
    def build(cls, name, source, *flags, package="gio-2.0"):
        libraries = output("env", f"PKG_CONFIG_PATH={tap.BUILD_DIR / 'meson-uninstalled'}",
                           "pkg-config", "--cflags", "--libs", package)
        output("gcc", "-O2", "-D_GNU_SOURCE", "-Wl,--build-id", f"-I{tap.SOURCE_DIR}", PROGRAMS / source,
               "-o", cls.unstripped / name, *flags, *shlex.split(libraries), f"-Wl,-rpath,{cls.stripped}",
               f"-Wl,-rpath,{tap.BUILD_DIR / 'gather'}", f"-Wl,-rpath,{tap.BUILD_DIR / 'libgprof/recorder'}")
        output("strip", cls.unstripped / name, "-o", cls.stripped / name)

    @classmethod
    def setUpClass(cls):
        cls.unstripped, cls.stripped = (Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="gprof-test-")))
                                        for _ in range(2))
        cls.build("libtyped.so", "typed.c", "-shared", "-fPIC")
        cls.uses_library = (f"-L{cls.stripped}", "-ltyped")
        cls.build("host", "typed-host.c", *cls.uses_library)
        cls.build("linked", "typed-host.c", "-DLINKED", *cls.uses_library, package="libgprof-1")

    def play(self, how, **options):
        return self.record(self.stripped / "host", how, **options)

    def find_names(self, path, library="libtyped.so"):
        """From the symbol of each sampled function to its learned name, or None."""
        ranges = symbols(self.unstripped / library)
        found = {(symbol, name if is_learned else None)
                 for where, address, name, is_learned, _ in read_frames(path) if where == library
                 for symbol, (start, size) in ranges.items() if start <= address < start + size}
        self.assertEqual(len(found), len(dict(found)))
        return {symbol: name for symbol, name in found if (symbol, name) not in BRIEF.items()}

    def assert_names(self, path, expected, nameless=frozenset()):
        names = self.find_names(path)
        self.assertEqual({symbol: name for symbol, name in names.items() if name}, expected)
        self.assertLessEqual(nameless, set(names))

    def test_every_name_agrees_with_the_symbol(self):
        profile = self.play("all", tick="timer")
        self.assert_names(profile.path, NAMES, NAMELESS)
        self.assertLessEqual({("Child.get_n_items", "Child"), ("Base::rang", "Base"), ("GSource.dispatch", None)},
                             list_learned(profile.path))
        self.assertEqual(profile.metadata("probe/types"), "on")
        (advice,) = (note.text for note in profile.notes if note.key == "missing-symbols")
        self.assertIn("libtyped.so", advice)
        self.assertIn("GSource.dispatch", [marker.data["callback"]
                                           for marker in recording.main_thread(profile).markers_named("Dispatch")])

    def test_a_linked_program_has_them(self):
        path = self.dir / "own.json"
        self.command(self.stripped / "linked", "all", env={"GPROF_STARTUP": 1, "GPROF_SHUTDOWN": path})
        self.assert_names(path, NAMES, NAMELESS)

    def test_they_last_through_the_tools_and_yield_to_symbols(self):
        path = self.play("exit").path
        self.assert_names(path, LATE)
        for command in (["convert", path, "--symbolicate"], ["convert", path, "-O", "redact=true"], ["combine", path]):
            with self.subTest(command):
                self.gprofctl(*command, "-o", self.dir / "again.json")
                self.assertEqual(list_learned(self.dir / "again.json"), list_learned(path))
                (self.dir / "again.json").unlink()
        self.gprofctl("convert", path, "-o", "stacks.folded")
        self.assertRegex((self.dir / "stacks.folded").read_text(), ";main;Late.vfunc@136[ ;]")

        self.gprofctl("convert", path, "--symbolicate", "--debug-dir", self.unstripped, "-o", "named.json")
        self.assert_names(self.dir / "named.json", {})
        self.assertIn("late_grow", [frame[2] for frame in read_frames(self.dir / "named.json")])

    def test_symbols_come_first(self):
        profile = self.play("exit", env={"LD_PRELOAD": self.unstripped / "libtyped.so"})
        self.assert_names(profile.path, {}, {"late_grow"})

    def test_main_is_found_however_it_is_linked(self):
        ways = ["-fuse-ld=bfd", "-fuse-ld=lld", "-Wl,--no-relax", *["-no-pie"] * (platform.machine() == "x86_64")]
        for flag in ways:
            with self.subTest(flag):
                self.build("other", "typed-host.c", flag, *self.uses_library)
                stacks = [s.stack for s in recording.main_thread(self.record(self.stripped / "other", "exit")).samples]
                self.assertEqual({(stack[0], stack[stack.index("Late.vfunc@136") - 1])
                                  for stack in stacks if "Late.vfunc@136" in stack}, {("_start", "main")})

    def test_a_class_is_learned_while_the_program_is_frozen_and_outlives_it(self):
        self.assert_names(self.play("kill", status=128 + signal.SIGKILL).path, LATE)

    def test_a_stall_file_has_them(self):
        self.command(self.stripped / "linked", "stall", env={"GPROF_STARTUP": 1, "GPROF_STALL": "400ms",
                                                             "GPROF_STALL_DIR": self.dir / "stalls"})
        self.gprofctl("convert", min((self.dir / "stalls").glob("[!.]*")), "-o", "stall.json")
        self.assert_names(self.dir / "stall.json", LATE)

    def test_the_probe_can_be_switched_off(self):
        profile = self.play("exit", options=["--probes=-types"])
        self.assertEqual((list_learned(profile.path), profile.metadata("probe/types")), (set(), "off"))

    def test_a_program_without_gobject_says_so(self):
        self.assertEqual(self.record("true").metadata("probe/types"), "unavailable: the process has no GObject library")

    def test_types_may_be_registered_on_other_threads(self):
        names = self.find_names(self.play("threads").path)
        self.assertEqual({symbol: name for symbol, name in names.items() if name and symbol != "source_dispatch"},
                         {symbol: name for symbol, name in NAMES.items() if symbol != "source_dispatch"})

    def test_a_plugin_does_not_get_the_names_of_the_one_before_it(self):
        for name in ("First", "Second"):
            self.build(f"{name}.so", "typed.c", "-shared", "-fPIC", f"-DPLUGIN={name}")
        path = self.play("plugins", cwd=self.stripped).path
        for name in ("First", "Second"):
            self.assertEqual(self.find_names(path, f"{name}.so")["plugin_grow"], f"{name}.vfunc@136")

    def test_forked_children_go_on_and_keep_the_names(self):
        profile = self.play("fork")
        self.assertEqual(sum(any("Late.vfunc@136" in sample.stack for sample in thread.samples)
                             for thread in profile.threads), 2)

    def test_what_has_no_room_is_counted(self):
        profile = self.play("many")
        self.assert_names(profile.path, LATE)
        self.assertGreaterEqual(recording.losses(profile)["types-full"], 4200 - 4095)

    def test_gtk_has_names_for_widgets_and_render_nodes(self):
        """Each is called by an exported function that says which method it is."""
        profile = self.record("gtk4-demo", "--run", "css_pixbufs", options=["--duration=6s"], env=self.display(),
                              status=None)
        # Later versions of GTK draw nodes through a nameless function, in place of the exported one.
        stacks = [[name for name in sample.stack if "+0x" not in name]
                  for sample in recording.main_thread(profile).samples]
        calls = {pair for stack in stacks for pair in zip(stack, stack[1:])}
        for callers, kind, method in (({"gsk_render_node_draw", "GskCairoRenderer.render"}, "Node", "draw"),
                                      ({"gsk_renderer_render"}, "Renderer", "render")):
            methods = {found[1] for outer, inner in calls
                       if outer in callers and (found := re.fullmatch(rf"Gsk\w+{kind}\.(.+)", inner))}
            self.assertEqual(methods, {method})
        self.assertRegex(" ".join(inner for _, inner in calls), r"Gtk\w+\.(instance_init|measure|size_allocate)")


tap.main()
