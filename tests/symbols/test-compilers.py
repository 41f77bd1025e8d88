"""Names for what other linkers and compilers make."""

import re

import symbols
import tap
from symbols import PROGRAMS, line_of, output


class Case(symbols.TestCase):
    def look_up_all(self, path, addresses):
        return self.look_up(path, symbols.build_id(path), addresses)

    def frames_in(self, path, function):
        start, size = symbols.symbols(path)[function]
        stacks = self.look_up_all(path, {i: start + i for i in range(size)}).stacks
        return {frame for stack in stacks.values() for frame in stack}


class Stubs(Case):
    def names_in_sections(self, path, pattern):
        """The names of all the bytes in those sections, in order and without repeats."""
        rows = re.findall(rf"\] ({pattern}) +PROGBITS +(\w+) \w+ (\w+)", output("readelf", "-SW", path))
        addresses = {at: at for _, start, size in rows for at in range(int(start, 16), int(start, 16) + int(size, 16))}
        result = self.look_up_all(path, addresses)
        return list(dict.fromkeys(result.names(at)[0] for at in addresses))

    def test_each_linkers_stubs_are_named(self):
        for flags in ("-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld", "-fuse-ld=mold",
                      "-fuse-ld=lld -fcf-protection -Wl,-z,force-ibt", "-fcf-protection -Wl,-z,ibtplt"):
            with self.subTest(flags):
                names = self.names_in_sections(self.program("gcc", *flags.split()).path, r"\.plt\S*")
                self.assertEqual({name for name in names if "+0x" not in name},
                                 {"_dl_runtime_resolve@plt", "printf@plt", "__cxa_finalize@plt"})

    def test_stubs_for_aarch64_are_named(self):
        (self.dir / "calls.c").write_text("void first (void), second (void); void f (void) { first (); second (); }")
        for flags in ((), ("-mbranch-protection=standard", "-Wl,-z,pac-plt")):
            self.command("clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld", "-shared", "-nostdlib", "-fPIC",
                         "-Wl,--build-id", *flags, "calls.c", "-o", "calls.so")
            self.assertEqual(self.names_in_sections(self.dir / "calls.so", r"\.plt"),
                             ["_dl_runtime_resolve@plt", "first@plt", "second@plt"])


class Generated(Case):
    def test_an_openmp_region_has_its_lines_and_inlined_calls(self):
        source = str(PROGRAMS / "regions.c")
        for build, name in (("gcc", r"blur\._omp_fn\.0"), ("gcc -flto", r"blur\._omp_fn\.0"),
                            ("g++", r"blur\._omp_fn\.0"), ("clang", r".*\.omp_outlined.*")):
            with self.subTest(build):
                program = self.program(*build.split(), "-g", "-fopenmp", source="regions.c")
                stacks = self.symbolicate(program).stacks
                self.assertRegex(stacks["region"][0].name, f"^{name}$")
                self.assertEqual(stacks["region"][0].function_line, line_of("regions.c", "#pragma omp"))
                self.assertEqual(stacks["region"][-1].name, "blur_rows")
                self.assertEqual(stacks["region"][-2].line, line_of("regions.c", "  blur_rows ();"))
                self.assertEqual({label: stack[-1][1:3] for label, stack in stacks.items()},
                                 {label: (source, line) for label, line in program.lines.items()})

    def test_fortran_procedures_are_named_with_their_module(self):
        for flags in ((), ("-g",)):
            self.command("gfortran", *flags, PROGRAMS / "fields.f90", "-o", "fields")
            frames = self.frames_in(self.dir / "fields", "__fields_MOD_relax")
            self.assertEqual({frame.name for frame in frames}, {"fields::relax"})
        self.assertIn(line_of("fields.f90", "x / 3"), {frame.line for frame in frames})

    def test_vala_functions_are_placed_in_the_vala_source(self):
        for optimization in ("-O0", "-O2"):
            self.command("valac", "-g", "-X", optimization, "-X", "-w", PROGRAMS / "count.vala", "-o", "count")
            frames = self.frames_in(self.dir / "count", "add_up")
            self.assertEqual({(frame.file, frame.function_line) for frame in frames},
                             {(str(PROGRAMS / "count.vala"), line_of("count.vala", "total +="))})
            self.assertIn(line_of("count.vala", "total +="), {frame.line for frame in frames})


class Mangling(Case):
    def test_names_are_those_of_the_source(self):
        expected = {
            "_ZN5image6decode17h0123456789abcdefE": "image::decode",
            "_ZN5image6decode17h0123456789abcdefE.llvm.123": "image::decode",
            "_ZN43_$LT$image..cold..Cache$u20$as$u20$Drop$GT$4drop17h0123456789abcdefE":
                "<image::cold::Cache as Drop>::drop",
            "_RNvNtCs1234_5image3png6decode": "image::png::decode",
            "_D5image6decodeFiZv": "image.decode",
            "_D5image5Cache4sizeMxFZi": "image.Cache.size",
            "_Dmain": "D main",
            "_ZN5image4blurEv._omp_fn.1": "image::blur._omp_fn.1",
            "_ZN5image4blurEv._omp_fn.1.cold": "image::blur._omp_fn.1",
            "_ZL4loadi.__uniq.42.cold.1": "load",
            "parse.lto_priv.0": "parse",
            "scan.argprom": "scan",
            "nested.0": "nested",
            "main.part": "main.part",
            "_DYNAMIC_thing": "_DYNAMIC_thing",
            "__not_MOD_FORTRAN": "__not_MOD_FORTRAN",
        }
        (self.dir / "names.s").write_text(
            "".join(f'.type "{name}", %function\n"{name}": nop\n.size "{name}", . - "{name}"\n' for name in expected))
        self.command("gcc", "-shared", "-nostdlib", "-Wl,--build-id", "names.s", "-o", "names.so")
        found = symbols.symbols(self.dir / "names.so")
        result = self.look_up_all(self.dir / "names.so", {name: found[name][0] for name in expected})
        self.assertEqual({name: result.names(name)[0] for name in expected}, expected)

    def test_without_libiberty_cxx_has_the_same_names(self):
        library = output("g++", "-print-file-name=libstdc++.so").strip()
        names = [name for name in symbols.symbols(library, "--dynamic") if name.startswith("_Z")]
        names += ["_ZZNK1A1fEvENKUlT_E_clIiEEDaS0_", "_ZN12_GLOBAL__N_11fIiEEPKcT_", "_ZltIiEbT_1A"]
        self.assertGreater(len(names), 1000)
        text = "\n".join(names) + "\n"
        ours = self.command(symbols.SYMBOLICATE.with_name("demangle"), input=text).stdout.splitlines()
        theirs = self.command("c++filt", "--no-params", "--no-verbose", input=text).stdout.splitlines()
        self.assertEqual([pair for pair in zip(ours, theirs, strict=True) if pair[0] != pair[1]], [])


tap.main()
