"""Which files are used for a library, and which never are."""

import contextlib
import http.server
import os
import random
import shutil
import socket
import tempfile
import threading
import time

import symbols
import tap
from symbols import output


class DebugFiles(symbols.TestCase):
    def test_a_debug_folder_may_have_any_usual_layout(self):
        for place in (lambda program, root: program.under_build_id(root),
                      lambda program, root: program.under_build_id(root / "usr/lib/debug"),
                      lambda program, root: root / "program.debug",
                      lambda program, root: root / "lib/any/libprogram.so.0.86.0.debug",
                      lambda program, root: root / f"usr/lib/debug{program.path}.debug",
                      lambda program, root: root / "program"):
            program = self.program("clang", "-g")
            root = program.path.parent / "debug folder"
            program.split_off(place(program, root), "--compress-debug-sections")
            self.assertEqual(self.symbolicate(program).level, symbols.EXPORTED)
            self.assert_has_lines(program, self.symbolicate(program, "--pass", root))

    def test_a_debug_file_is_enough_on_another_machine(self):
        program = self.program("gcc", "-g", "-no-pie")
        program.split_off(program.under_build_id(self.dir))
        program.path.unlink()
        self.assert_has_lines(program, self.symbolicate(program, "--pass", self.dir))

    def test_a_flatpaks_debug_extension_is_found_inside_its_sandbox(self):
        program = self.program("gcc", "-g")
        app = self.dir / "app"
        debug_file = program.split_off(app / "lib/debug/lib/plugins/libprogram.so.1.2.debug")
        (app / "lib/plugins").mkdir()
        output("objcopy", f"--add-gnu-debuglink={debug_file}", program.path, app / "lib/plugins/libprogram.so.1.2")
        (app / "lib/libprogram.so.1").symlink_to("plugins/libprogram.so.1.2")
        binds = [word for name in os.listdir("/") if name != "app" for word in ("--dev-bind-try", *2 * [f"/{name}"])]
        result = self.command("bwrap", *binds, "--bind", app, "/app", symbols.SYMBOLICATE, "/app/lib/libprogram.so.1",
                              program.build_id, input="".join(f"{at:x}\n" for at in program.addresses.values()))
        self.assert_has_lines(program, symbols.Result(program.addresses, result.stdout))

    def test_a_path_need_not_be_utf_8(self):
        for identity in ("-Wl,--build-id", "-Wl,--build-id=none"):
            program = self.program("gcc", "-g", identity)
            folder = program.path.parent / os.fsdecode(b"caf\xe9")
            folder.mkdir()
            program.path = program.path.rename(folder / os.fsdecode(b"\xff"))
            self.assert_has_lines(program, self.symbolicate(program))

            # A profile spells both folders alike, so only a build id can tell which it was.
            shutil.copytree(folder, folder.with_name(os.fsdecode(b"caf\xe8")))
            self.assertEqual(self.symbolicate(program).level, symbols.LINES if program.build_id else symbols.NONE)

    def test_a_debuglink_is_followed_only_to_the_right_file(self):
        for identity in ("-Wl,--build-id", "-Wl,--build-id=none"):
            with self.subTest(identity):
                program = self.program("gcc", "-g", identity)
                debug_file = program.split_off(program.path.parent / ".debug/any.name")
                output("objcopy", f"--add-gnu-debuglink={debug_file}", program.path)
                self.assert_has_lines(program, self.symbolicate(program))

                self.program("clang", "-g", identity).split_off(debug_file)
                self.assertEqual(self.symbolicate(program).level, symbols.EXPORTED)

    def test_what_dwz_shares_is_found_and_never_waited_for(self):
        program, sibling = self.program("gcc", "-g"), self.program("gcc", "-g", "-no-pie")
        expected = self.symbolicate(program).stacks
        link = self.dir / "installed/.dwz/common.debug"
        shared = self.dir / "package/usr/lib/debug/.dwz/common.debug"
        shared.parent.mkdir(parents=True)
        output("dwz", "-m", shared, "-M", link, program.path, sibling.path)
        self.assertEqual(self.symbolicate(program, "--pass", "package").stacks, expected)

        link.parent.mkdir(parents=True)
        os.mkfifo(link)
        without = self.symbolicate(program)
        self.assertEqual((without.level, without.names("inner")), (symbols.NAMES, ["main"]))

    def test_mini_debug_info_adds_to_the_exported_names(self):
        program = self.program("gcc", "-rdynamic")
        mini = program.split_off(self.dir / "mini")
        output("objcopy", "--strip-all", "--keep-symbol=twin", mini)
        output("xz", mini)
        output("objcopy", "--add-section", f".gnu_debugdata={mini}.xz", program.path)
        result = self.symbolicate(program)
        self.assertEqual(result.level, symbols.NAMES)
        self.assertEqual(result.names("main-twin") + result.names("inner"), ["twin", "main"])

    def test_split_dwarf_gives_names(self):
        program = self.program("gcc", "-g", "-gsplit-dwarf")
        self.assertEqual(self.symbolicate(program).names("main-twin"), ["twin"])

    def test_memory_is_reported_and_given_back(self):
        *held, last = map(int, self.symbolicate(self.program("gcc", "-g")).facts["memory"])
        self.assertGreater(max(held), 1000)
        self.assertEqual(last, 0)

    def test_cancelling_fails_it(self):
        result = self.symbolicate(self.program("gcc", "-g"), "--cancel-in", "symbolicate")
        self.assertIn("cancelled", result.facts["error"][0])


class WrongFiles(symbols.TestCase):
    def test_a_replaced_or_deleted_library_keeps_its_offsets(self):
        program = self.program("gcc", "-g")
        shutil.copy(self.program("clang", "-g").path, program.path)
        result = self.symbolicate(program)
        self.assert_has_only_offsets(program, result)
        self.assertRegex(result.facts["note"][0], "Missing or changed.*program")

        program.path.unlink()
        self.assert_has_only_offsets(program, self.symbolicate(program))

    def test_a_library_that_was_installed_again_is_recognized(self):
        program = self.program("gcc", "-g")
        program.path = f"{program.path} (deleted)"
        self.assert_has_lines(program, self.symbolicate(program))

    def test_a_library_without_a_build_id_must_look_unchanged(self):
        program = self.program("gcc", "-g", "-Wl,--build-id=none")
        *_, last = (row.split() for row in output("readelf", "-lW", program.path).splitlines() if "LOAD" in row)
        size = int(last[2], 16) + int(last[5], 16)
        for spanned in (size, -(-size // 4096) * 4096):
            self.assert_has_lines(program, self.symbolicate(program, "--size", spanned))
        self.assert_has_only_offsets(program, self.symbolicate(program, "--size", size + 8192))

        deleted = shutil.copy(program.path, f"{program.path} (deleted)")
        self.assert_has_only_offsets(program, self.look_up(deleted, "", program.addresses))
        shutil.copy(self.program("gcc", "-g").path, program.path)
        self.assert_has_only_offsets(program, self.symbolicate(program))

    def test_only_regular_files_are_opened(self):
        program = self.program("gcc", "-g")
        for make in (os.mkfifo, lambda path: path.symlink_to("/dev/zero"), lambda path: path.symlink_to(self.dir),
                     lambda path: path.symlink_to(path), lambda path: path.write_text("text\n" * 100)):
            program.path.unlink()
            make(program.path)
            self.assert_has_only_offsets(program, self.symbolicate(program))

    def test_strings_end_with_their_section(self):
        program = self.program("gcc", "-g")
        strings = self.dir / "strings"
        output("objcopy", f"--dump-section=.debug_str={strings}", program.path)
        size = strings.stat().st_size
        strings.write_bytes(b"x" * size)
        output("objcopy", f"--update-section=.debug_str={strings}", program.path)
        names = self.symbolicate(program).names("inner")
        # Later versions of libdw refuse such a string themselves, which leaves the symbol's name.
        is_refused = self.command("pkg-config", "--atleast-version=0.189", "libdw", status=None).returncode == 0
        self.assertRegex(names[-1], "^main$" if is_refused else "^x+$")
        self.assertLess(len(names[-1]), size)

    def test_damaged_files_do_no_harm(self):
        program = self.program("gcc", "-g")
        whole = program.path.read_bytes()
        chance = random.Random(1)
        levels = set()
        for turn in range(60):
            damaged = bytearray(whole[:chance.randrange(len(whole))] if turn % 6 == 0 else whole)
            for _ in range(30):
                damaged[-chance.randrange(1, min(len(damaged), 7000))] = chance.randrange(256)
            program.path.write_bytes(damaged)
            result = self.symbolicate(program)
            self.assertEqual(result.stacks.keys(), program.addresses.keys())
            levels.add(result.level)
        self.assertLessEqual({symbols.NAMES, symbols.LINES}, levels)


class Debuginfod(symbols.TestCase):
    def setUp(self):
        super().setUp()
        self.stripped = self.program("gcc", "-g")
        self.stripped.split_off(self.dir / "served/program.debug")
        # This accepts connections and never answers.
        self.listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.port = self.listener.getsockname()[1]
        self.env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{self.port}", "no_proxy": "*",
                    "DEBUGINFOD_CACHE_PATH": self.dir / "cache", "DEBUGINFOD_TIMEOUT": None}

    def download(self, *options, **env):
        return self.symbolicate(self.stripped, "--debuginfod", *options, env={**self.env, **env})

    def test_names_and_what_dwz_shares_come_from_a_real_server(self):
        self.stripped, sibling = self.program("gcc", "-g"), self.program("gcc", "-g", "-no-pie")
        served = self.dir / "served"
        output("dwz", "-m", served / "common.debug", "-M", "/absent", self.stripped.path, sibling.path)
        self.stripped.split_off(served / "program.debug")

        self.listener.close()
        self.spawn("debuginfod", "--database=:memory:", f"--port={self.port}", "--scan-file-dir", served,
                   env={"DEBUGINFOD_URLS": None, "LD_LIBRARY_PATH": symbols.SYMBOLICATE.parent,
                        "LD_PRELOAD": "libbind-loopback.so"})

        def download_when_scanned():
            # The client remembers misses.
            result = self.download(DEBUGINFOD_CACHE_PATH=tempfile.mkdtemp(dir=self.dir))
            return result.level == symbols.LINES and result

        result = tap.wait_until(download_when_scanned, "the server to scan its folder")
        self.assert_has_lines(self.stripped, result)
        self.assertIn("download", result.facts["progress"])
        with self.assertRaises(ConnectionRefusedError, msg="the server listens on every interface"):
            socket.create_connection(("127.0.0.2", self.port)).close()

        self.stripped = self.program("clang", "-s")
        unknown = self.download()
        self.assertEqual((unknown.level, unknown.facts["warning"]), (symbols.EXPORTED, []))

    def test_nothing_is_asked_unless_the_user_says_so(self):
        self.assertEqual(self.symbolicate(self.stripped, env=self.env).level, symbols.EXPORTED)
        self.listener.setblocking(False)
        self.assertRaises(BlockingIOError, self.listener.accept)

    def ask_silent_server(self, *options, **env):
        """Clients later than Debian 12's cannot be interrupted before an answer, so their socket stays open."""
        is_later = self.command("pkg-config", "--atleast-version=0.189", "libdw", status=None).returncode == 0
        return self.download(*options, *["--leaves-request"] * is_later, **env)

    def test_a_silent_server_is_given_up_on(self):
        result = self.ask_silent_server(DEBUGINFOD_TIMEOUT=1)
        self.assertEqual(result.level, symbols.EXPORTED)
        self.assertIn("does not answer", result.facts["warning"][0])

    def serve_slowly(self):
        """Serves the debug file over six seconds, without saying how large it is."""
        content = (self.dir / "served/program.debug").read_bytes()

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_GET(self):
                self.send_response(200)
                self.end_headers()
                with contextlib.suppress(ConnectionError):
                    for i in range(60):
                        self.wfile.write(content[len(content) * i // 60:len(content) * (i + 1) // 60])
                        time.sleep(0.1)

            def log_message(self, *args):
                pass

        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}", "DEBUGINFOD_TIMEOUT": 3}

    def test_a_slow_download_goes_on(self):
        self.assert_has_lines(self.stripped, self.download(**self.serve_slowly()))

    def test_in_an_application_a_slow_download_says_what_to_do(self):
        result = self.download("--host", **self.serve_slowly(), DEBUGINFOD_RETRY_LIMIT=0)
        self.assertRegex(result.facts["warning"][0], "too slow.*gprofctl convert")

    def test_a_download_can_be_cancelled(self):
        result = self.ask_silent_server("--cancel-in", "download", DEBUGINFOD_TIMEOUT=1000)
        self.assertIn("cancelled", result.facts["error"][0])
        self.assertEqual(result.facts["warning"], [])

    def test_a_missing_server_is_a_warning(self):
        self.assertIn("DEBUGINFOD_URLS", self.download(DEBUGINFOD_URLS=None).facts["warning"][0])
        self.listener.close()
        self.assertIn("refused", self.download().facts["warning"][0])


tap.main()
