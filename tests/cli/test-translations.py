import os

import gecko
import recording
import session
import tap


class German(session.TestCase):
    def setUp(self):
        super().setUp()
        self.prefix = recording.install(self)
        # meson puts the build tree there, whose library has no translations beside it.
        folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
        self.env["LD_LIBRARY_PATH"] = ":".join(each for each in folders if not each.startswith(str(tap.BUILD_DIR)))
        self.german = {**self.german_locale(), "LANGUAGE": None}

    def installed(self, *argv, **options):
        return self.command(self.prefix / "bin/gprofctl", *argv, **options)

    def test_people_are_spoken_to_in_their_language(self):
        self.assertIn("Beispiele:", self.installed("record", "--help", env=self.german).stdout)
        self.assertIn("Exemples", self.installed("record", "--help", env={**self.german, "LANGUAGE": "fr"}).stdout)
        self.assertIn("Meinten Sie »capture«?", self.installed("catpure", env=self.german, status=2).stderr)
        # From the recorder, through the library.
        self.assertIn("Einheit", self.installed("record", "--interval", "5", "true", env=self.german, status=2).stderr)
        self.host("start")
        self.assertRegex(self.installed("list", env=self.german).stdout, "ZUSTAND.*\n.*zeichnet auf")

    def test_files_and_json_are_the_same_in_german(self):
        profile, host = tap.SOURCE_DIR / "tests/gecko/version-1.json", self.host()
        exporters = [plugin.stem for plugin in self.prefix.glob("**/exporters/*.so")]
        self.assertIn("text", exporters)
        for argv in [
            *(("convert", profile, "-e", name, "-o", "-") for name in exporters),
            ("convert", profile, "--during", "Stall", "-O", "redact=true", "-o", "-"),
            ("report", profile),
            ("report", profile, "--json"),
            ("report", profile, "--json", "--fail-if", "function:absent.total>1ms"),
            ("diff", profile, profile, "--json"),
            ("status", host.pid, "--json"),
        ]:
            status = 2 if "--fail-if" in argv else 0
            english, german = (self.installed(*argv, env=env, status=status, text=False).stdout for env in ({}, self.german))
            self.assertEqual(english, german, argv)

    def test_a_recording_s_notes_stay_in_english(self):
        self.installed("record", "-o", "p.json", "--", session.PROGRAMS / "host", "spin=20", env=self.german)
        words = " ".join(note.text for note in gecko.load(self.dir / "p.json").notes)
        self.assertIn(" the ", words)
        self.assertNotRegex(words, "[äöüß»]| (der|die|und|nicht) ")


tap.main()
