"""What addresses are called."""

import ctypes
import re
from pathlib import Path

import symbols
import tap
from symbols import PROGRAMS, line_of, output


def own_mapping(ending):
    """The start, end and path of this process's first mapping of a file."""
    line = next(line for line in Path("/proc/self/maps").read_text().splitlines() if line.endswith(ending))
    return *(int(bound, 16) for bound in line.split()[0].split("-")), line.split(maxsplit=5)[5]


class Lines(symbols.TestCase):
    def test_every_way_to_build_gives_the_same_names_and_lines(self):
        main, header, other = (str(PROGRAMS / name) for name in ("main.c", "here.h", "other.c"))
        in_main = ("main", main, line_of("main.c", "  outer ();"))
        callers = {
            "inner": [in_main, ("outer", main, line_of("main.c", "  inner ();"))],
            "header": [in_main, ("outer", main, line_of("main.c", "  from_header ();"))],
        }
        leaves = {"inner": ("inner", main), "header": ("from_header", header), "main-twin": ("twin", main),
                  "other-twin": ("twin", other), "hot": ("split", main), "cold": ("split", main)}

        for build in ("gcc -g", "clang -g", "gcc -gdwarf-4", "clang -gdwarf-4", "gcc -g -no-pie", "gcc -g -flto",
                      "gcc -g -gz", "gcc -g -gz=zlib-gnu", "clang -g -ffunction-sections -Wl,--gc-sections"):
            with self.subTest(build):
                program = self.program(*build.split())
                result = self.symbolicate(program)
                self.assertEqual(
                    {label: [frame[:3] for frame in stack] for label, stack in result.stacks.items()},
                    {label: [*callers.get(label, []), (*leaf, program.lines[label])]
                     for label, leaf in leaves.items()})
                self.assertEqual([frame.depth for frame in result.stacks["inner"]], [0, 1, 2])
                self.assertEqual(result.stacks["hot"][0].function_line, line_of("main.c", "split (const"))

    def test_paths_of_a_reproducible_build_stay_relative(self):
        program = self.program("gcc", "-g", f"-ffile-prefix-map={Path.cwd()}=./build",
                               f"-ffile-prefix-map={PROGRAMS}=../src")
        self.assertEqual(self.symbolicate(program).stacks["hot"][0].file, "src/main.c")

    def test_lines_of_our_own_library_agree_with_addr2line(self):
        library = (tap.BUILD_DIR / "gather/libgprof-1.so").resolve()
        starts = sorted(address + size // 2 for address, size in symbols.symbols(library).values())
        result = self.look_up(library, symbols.build_id(library), {address: address for address in starts})
        compared = 0
        for address, answer in zip(starts, output("addr2line", "-e", library, *map(hex, starts)).splitlines()):
            if (leaf := result.stacks[address][-1]).line != 0:
                self.assertEqual(leaf.line, int(re.search(r":(\d+)( \(.*)?$", answer)[1]), (hex(address), leaf))
                compared += 1
        self.assertGreater(compared, len(starts) * 0.7)

    def test_a_discarded_function_lends_no_lines(self):
        (self.dir / "gc.c").write_text("volatile int x;\nint main (void) { " + "x++; " * 50 + "}\n"
                                       "void unused (void) {\n" + "x++;\n" * 2000 + "}\n")
        for version in ("-gdwarf-4", "-gdwarf-5"):
            self.command("gcc", "-O2", version, "-ffunction-sections", "-Wl,--gc-sections", "gc.c", "-o", "gc")
            program = self.dir / "gc"
            start, size = symbols.symbols(program)["main"]
            result = self.look_up(program, symbols.build_id(program), {i: start + i for i in range(size)})
            self.assertLessEqual({(frame.name, frame.line) for (frame,) in result.stacks.values()},
                                 {("main", 2), ("main", 0)})

    def test_a_stall_is_given_its_callback_and_not_what_that_inlines(self):
        callbacks = self.symbolicate(self.program("gcc", "-g")).callbacks
        self.assertEqual(callbacks["inner"], ["a source", "main"])


class Identity(symbols.TestCase):
    def test_static_twins_stay_apart_and_pieces_join(self):
        self.assertIn("split.constprop.0.cold", symbols.symbols(self.program("gcc").path))
        for build in ("gcc -g", "gcc", "clang -g", "clang", "gcc -flto"):
            with self.subTest(build):
                stacks = self.symbolicate(self.program(*build.split())).stacks
                twins, pieces = ([stacks[label][0] for label in pair]
                                 for pair in (("main-twin", "other-twin"), ("hot", "cold")))
                self.assertEqual([frame.name for frame in twins + pieces], ["twin", "twin", "split", "split"])
                self.assertNotEqual(twins[0].function, twins[1].function)
                self.assertEqual(pieces[0].function, pieces[1].function)

    def test_cxx_names_are_demangled_alike(self):
        draw, stroke = "shapes::Circle<float>::draw", "shapes::(anonymous namespace)::Pen::stroke"
        for build in ("gcc -g", "clang -g", "gcc", "clang"):
            with self.subTest(build):
                program = self.program(*build.split(), "-fno-exceptions", source="shapes.cc")
                result = self.symbolicate(program)
                self.assertEqual(result.names("stroke"), [draw, stroke] if "-g" in build else [draw])
                self.assertEqual(result.names("overload"), [draw])
                self.assertNotEqual(result.stacks["overload"][0].function, result.stacks["stroke"][0].function)
                self.assertRegex(result.names("lambda")[0], r"^main::.*::operator\(\)$")
                if "-g" in build:
                    self.assertEqual({label: stack[-1].line for label, stack in result.stacks.items()},
                                     program.lines)

    def test_demangling_needs_no_cxx_library_and_exports_nothing(self):
        library = tap.BUILD_DIR / "gather/libgprof-1.so"
        self.assertNotRegex(output("readelf", "--dynamic", library), r"libstdc\+\+|libdebuginfod")
        self.assertNotIn("demangle", output("nm", "--dynamic", library))

    def test_libc_has_the_names_that_programs_call(self):
        libc = own_mapping("/libc.so.6")[2]
        exported = symbols.symbols(libc, "--dynamic")
        names = ("read", "poll", "malloc", "free", "open", "pthread_mutex_lock", "__libc_start_main")
        result = self.look_up(libc, symbols.build_id(libc), {name: exported[name][0] + 1 for name in names})
        self.assertEqual(result.level, symbols.LINES)
        self.assertEqual([result.names(name)[0] for name in names], list(names))

    def test_the_vdso_is_named_only_if_it_is_ours(self):
        start, end, _ = own_mapping("[vdso]")
        copy = self.dir / "vdso.so"
        copy.write_bytes(ctypes.string_at(start, end - start))
        addresses = {"time": symbols.symbols(copy, "--dynamic")["__vdso_time"][0]}
        self.assertEqual(self.look_up("[vdso]", symbols.build_id(copy), addresses).names("time"), ["time"])

        foreign = self.look_up("[vdso]", "00" * 20, addresses)
        self.assertEqual(foreign.names("time"), [f"[vdso]+{addresses['time']:#x}"])
        self.assertEqual(foreign.facts["note"], [])

    def test_stubs_are_named_after_what_they_call(self):
        for flags in ((), ("-fcf-protection", "-Wl,-z,ibtplt")):
            with self.subTest(flags):
                program = self.program("gcc", *flags)
                stubs = {name: int(address, 16) + 1 for address, name in
                         re.findall(r"(?m)^(\w+) <(\w+@plt)>:", output("objdump", "-d", program.path))}
                output("strip", program.path)
                result = self.look_up(program.path, program.build_id, stubs)
                self.assertIn("printf@plt", stubs)
                self.assertEqual([result.names(name)[0] for name in stubs], list(stubs))


class Stripped(symbols.TestCase):
    def test_code_without_a_symbol_is_grouped_by_function_and_borrows_no_name(self):
        program = self.program("gcc", "-rdynamic")
        functions = symbols.symbols(program.path)
        exported = symbols.symbols(program.path, "--dynamic")
        output("strip", program.path)
        addresses = {(name, end): start + end * (size - 1) for name, (start, size) in functions.items()
                     for end in (0, 1)}
        result = self.look_up(program.path, program.build_id, {**addresses, "header": 0x10, "beyond": 2**63})

        self.assertEqual(result.level, symbols.EXPORTED)
        self.assertTrue("twin" not in exported and "run_other" in exported)
        for name, end in addresses:
            self.assertEqual(result.names((name, end)),
                             [name if name in exported else f"program+{functions[name][0]:#x}"])
        self.assertEqual(result.stacks["twin", 0], result.stacks["twin", 1])
        self.assertEqual(result.names("header") + result.names("beyond"),
                         ["program+0x10", "program+0x8000000000000000"])

    def test_the_note_says_what_is_stripped_and_where_its_symbols_are(self):
        program = self.program("gcc")
        output("strip", program.path)
        for metadata, remedy in {
            "os=Debian GNU/Linux 12 (bookworm)": "-dbgsym",
            "os=Fedora Linux 40": "debuginfod.fedoraproject.org",
            "os=Unheard of": "--debug-dir",
            "flatpak-runtime=runtime/org.gnome.Platform/x86_64/45": "install org.gnome.Sdk.Debug/x86_64/45`",
            "flatpak-runtime=a; echo": "install their debug packages",
        }.items():
            (note,) = self.symbolicate(program, "--meta", metadata).facts["note"]
            self.assertIn("Stripped of symbols: program.", note)
            self.assertIn(remedy, note)


class Again(symbols.TestCase):
    def setUp(self):
        super().setUp()
        self.stripped = self.program("gcc", "-g")
        self.whole = self.symbolicate(self.stripped)
        self.stripped.split_off(self.stripped.under_build_id(self.dir / "debug"))

    def passes(self, *folders):
        return self.symbolicate(self.stripped, *(word for folder in folders for word in ("--pass", folder)))

    def assert_is_whole(self, result):
        self.assert_has_lines(self.stripped, result)
        self.assertEqual((result.stacks, result.callbacks), (self.whole.stacks, self.whole.callbacks))

    def test_better_files_improve_a_profile(self):
        self.assert_is_whole(self.passes("", "debug"))

    def test_worse_files_take_nothing_away(self):
        self.assert_is_whole(self.passes("debug", ""))

    def test_inlined_calls_are_not_repeated(self):
        self.assert_is_whole(self.passes("debug", "debug"))

    def test_the_note_is_not_repeated(self):
        self.assertEqual(len(self.passes("", "").facts["note"]), 1)


tap.main()
