"""Symbols and exporters are loaded by the capture that needs them, and not before."""

import gecko
import session
import tap

SYMBOL_READER = {"libgprof-symbols", "libdw", "libelf"}


class Loading(session.TestCase):
    def test_a_capture_leaves_only_its_own_exporter(self):
        host = self.application("start", "spin=20", env={"GPROF_EXPORTER_PATH": None})
        self.assertEqual(session.list_loaded_on_demand(host.pid), set())
        self.assertIn("'gecko'", self.call(host.name, "ListExporters").stdout)
        self.assertEqual(session.list_loaded_on_demand(host.pid), set())

        host.tell("save=profile.txt")
        tap.wait_until((self.dir / "profile.txt").exists, "the capture")
        self.assertEqual(session.list_loaded_on_demand(host.pid), {"text"} | SYMBOL_READER)
        self.call(host.name, "ListExporters")
        self.assertEqual(session.list_loaded_on_demand(host.pid), {"text"} | SYMBOL_READER)

    def test_a_plugin_built_for_1_0_is_never_unloaded(self):
        host = self.host()
        self.call(host.name, "ListExporters")
        self.assertEqual(session.list_loaded_on_demand(host.pid), {"probe"})

    def test_without_the_symbol_reader_a_profile_says_why_it_has_no_names(self):
        env = self.copy_libraries()
        (self.dir / "lib/libgprof-1/libgprof-symbols.so").unlink()
        profile = gecko.load(self.capture(self.host("start", "spin=100", env=env).name))
        self.assertTrue(any(name.startswith("host+0x") for name in profile.threads[0].total_ms()))
        self.assertNotIn("spin_in_command", profile.threads[0].total_ms())
        self.assertRegex("\n".join(note.text for note in profile.notes_of("warning")),
                         r"symbol reader could not be loaded \(.*libgprof-symbols\.so")


tap.main()
