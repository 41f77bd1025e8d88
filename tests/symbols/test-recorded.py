"""Names in real recordings, of code that is hard to walk through or to find."""

import os
import platform
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import gecko
import recording
import tap
from symbols import PROGRAMS, output

LIBRARIES = [tap.BUILD_DIR / "gather", tap.BUILD_DIR / "libgprof/recorder"]
LINK = output("env", f"PKG_CONFIG_PATH={tap.BUILD_DIR / 'meson-uninstalled'}",
              "pkg-config", "--cflags", "--libs", "libgprof-1")
# Root could open any mapped file through /proc.
UNPRIVILEGED = ("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.geteuid() == 0 else ()


def build(source, path, *flags):
    output("gcc", "-O2", "-D_GNU_SOURCE", "-Wl,--build-id", PROGRAMS / source, "-o", path, *flags, *shlex.split(LINK),
           *(f"-Wl,-rpath,{folder}" for folder in LIBRARIES))


class Stubs(recording.TestCase):
    # The program steps through itself with a flag that only x86 has.
    if platform.machine() == "x86_64":
        def test_every_instruction_of_a_stub_is_under_its_caller(self):
            for flags in ("-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold", "-fno-plt",
                          "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt", "-fcf-protection -Wl,-z,ibtplt"):
                with self.subTest(flags):
                    build("stubs.c", self.dir / "stubs", "-Wl,-z,lazy", *flags.split())
                    steps = recording.main_thread(self.record("./stubs")).markers_named("step")
                    # The last two frames are the signal's and its handler's.
                    stacks = {";".join(step.stack[:-2]) for step in steps}
                    self.assertEqual([stack for stack in stacks if not stack.startswith("_start;")], [])
                    self.assertEqual({stack.partition(";main;")[2] for stack in stacks if ";caller" in stack},
                                     {"caller"} if flags == "-fno-plt" else
                                     {"caller", "caller;getppid@plt", "caller;_dl_runtime_resolve@plt"})


class Files(recording.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.built = Path(cls.enterClassContext(tempfile.TemporaryDirectory(prefix="gprof-test-")))
        build("vanish.c", cls.built / "vanish")
        build("vanish.c", cls.built / "plugin.so", "-DPLUGIN", "-shared", "-fPIC")

    def play(self, how, captures_itself, folder=None, program=("./vanish",)):
        folder = shutil.copytree(self.built, folder or self.dir / f"{how}-{captures_itself}")
        if not captures_itself:
            return self.record(*program, how, cwd=folder, gprofctl=(*UNPRIVILEGED, tap.GPROFCTL))
        self.command(*UNPRIVILEGED, *program, how, self.dir / "own.json", cwd=folder)
        return gecko.load(self.dir / "own.json")

    def assert_calls(self, profile, in_plugin="in_plugin"):
        """There is one function under run_plugin, however many addresses were sampled."""
        stacks = [sample.stack for sample in recording.main_thread(profile).samples]
        (callee,) = {stack[stack.index("run_plugin") + 1] for stack in stacks if "run_plugin" in stack[:-1]}
        self.assertRegex(callee, f"^{in_plugin}$")
        self.assertIn(("main", "in_program"), [stack[-2:] for stack in stacks])

    def test_a_file_that_is_still_open_or_only_moved_has_all_its_names(self):
        for how in ("memfd", "move", "chdir"):
            for captures_itself in (False, True):
                with self.subTest(how, captures_itself=captures_itself):
                    self.assert_calls(self.play(how, captures_itself))

    def test_record_keeps_a_file_that_is_deleted_later(self):
        self.assert_calls(self.play("delete-at-exit", False))

    def test_a_library_that_is_only_in_memory_has_its_exported_names(self):
        for how, name in (("delete", "plugin.so"), ("memfd-close", "memfd:plugin")):
            for captures_itself in (False, True):
                with self.subTest(how, captures_itself=captures_itself):
                    profile = self.play(how, captures_itself)
                    self.assert_calls(profile, rf"{name}\+0x\w+")
                    (note,) = (note.text for note in profile.notes if note.key == "missing-symbols")
                    self.assertIn(f"Missing or changed since they were loaded, so without symbols: {name}.", note)

    def test_a_folder_may_have_any_name(self):
        self.assert_calls(self.play("stay", False, self.dir / os.fsdecode(b"caf\xe9 and\nmore") / "below"))

    def test_a_program_may_be_started_by_the_loader(self):
        loader = re.search(r"interpreter: (.*)\]", output("readelf", "-l", self.built / "vanish"))[1]
        profile = self.play("chdir", True, self.dir / "here", (loader, "--argv0", "other", "./vanish"))
        self.assert_calls(profile)
        self.assertEqual(profile.metadata("executable"), str(self.dir.resolve() / "here/vanish"))

    def test_pprof_claims_only_the_names_and_lines_that_it_has(self):
        folder = shutil.copytree(self.built, self.dir / "stripped")
        output("strip", folder / "plugin.so")
        self.gprofctl("convert", self.record("./vanish", "stay", cwd=folder).path, "-o", "profile.pb")
        raw = self.command("go", "tool", "pprof", "-symbolize=none", "-raw", "profile.pb").stdout
        claims = dict(re.findall(r"(?m)^\d+: 0x\S+ \S*/(\S+) \w+ ?(\S*)$", raw))
        self.assertEqual(claims["plugin.so"], "")
        self.assertEqual(claims["vanish"], "[FN]")
        self.assertEqual(claims["libc.so.6"], "[FN][FL][LN][IN]")


tap.main()
