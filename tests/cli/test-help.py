"""What gprofctl says about itself: its help, its man page and its completion."""

import json
import re

import session
import tap

SOURCES = tap.SOURCE_DIR / "gather/tools/cli"


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]*", text))


class Help(tap.TestCase):
    def pages(self):
        names = re.findall(r"^  (\w+)  ", self.gprofctl("--help").stdout, re.MULTILINE)
        self.assertLessEqual({"record", "capture", "doctor"}, set(names))
        return {name: self.gprofctl(name, "--help").stdout for name in names}

    def test_every_command_has_examples_that_use_its_own_options(self):
        for name, page in self.pages().items():
            options, examples = page.split("Examples:")
            self.assertIn(f"gprofctl {name}", examples)
            self.assertLessEqual(options_in(re.sub(" -- .*", "", examples)), options_in(options))
            self.assertEqual(page.count("[OPTION…]"), 1, page)

    def test_help_is_also_a_command(self):
        self.assertEqual(self.gprofctl("help").stdout, self.gprofctl("--help").stdout)
        self.assertEqual(self.gprofctl("help", "diff").stdout, self.gprofctl("diff", "--help").stdout)

    def test_the_version_is_the_project_s(self):
        version = json.loads((tap.BUILD_DIR / "meson-info/intro-projectinfo.json").read_text())["version"]
        self.assertEqual(self.gprofctl("--version").stdout, f"gprofctl {version}\n")
        header = (tap.SOURCE_DIR / "libgprof/gprof-version.h").read_text()
        self.assertEqual(re.findall(r"#define GPROF_M\w+_VERSION (\d+)", header), version.split("."))

    def test_the_man_page_has_every_command_and_option_and_no_other(self):
        result = self.command("man", "--warnings", "--local-file", SOURCES / "gprofctl.1")
        self.assertEqual(result.stderr, "")
        pages = self.pages()
        headings = re.findall(r"^   gprofctl ([a-z|]+)", result.stdout, re.MULTILINE)
        self.assertEqual(set("|".join(headings).split("|")), set(pages))
        offered = "".join(page.split("Examples:")[0] for page in pages.values())
        self.assertEqual(options_in(result.stdout), options_in(offered) | {"--version"})

    def test_a_mistyped_option_or_exporter_gets_a_suggestion(self):
        self.assertIn("Did you mean “--interval”?", self.gprofctl("record", "--intreval=1ms", "true", status=2).stderr)
        self.assertIn("Did you mean “gecko”?", self.gprofctl("record", "-e", "gekco", "true", status=None).stderr)


class Typing(session.TestCase):
    def complete(self, *words):
        script = 'source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _gprofctl "$1" "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
        result = self.command("bash", "-c", script, SOURCES / "gprofctl.bash", tap.GPROFCTL, *words)
        self.assertEqual(result.stderr, "")
        return sorted(set(result.stdout.split()))

    def test_commands_options_and_exporters_are_completed(self):
        for words, expected in [
            (["re"], ["record", "report", "resume"]),
            (["capture", "--d"], ["--debuginfod", "--duration"]),
            (["record", "--ou"], ["--output"]),
            (["record", "-e", "f"], ["flamegraph", "folded"]),
            (["convert", "--exporter", "=", "pro"], ["probe"]),
            (["convert", "-O", "red"], ["redact="]),
            (["start", "--tick", ""], ["auto", "perf", "timer"]),
            (["record", "--", "dbus-daem"], ["dbus-daemon"]),
            (["record", "--", "ls", "--in"], []),
        ]:
            self.assertEqual(self.complete(*words), expected, words)

    def test_running_applications_are_completed(self):
        host = self.application()
        self.assertEqual(self.complete("capture", "--open", ""), [str(host.pid), session.APP_ID])
        self.assertEqual(self.complete("status", "org.e"), [session.APP_ID])
        for words in (["capture", "--last", ""], ["capture", "-o", ""], ["report", ""]):
            self.assertEqual(self.complete(*words), [])

    def test_a_micro_sign_is_understood_where_no_locale_is_set(self):
        self.application()
        self.gprofctl("start", session.APP_ID, "--interval", "500µs", env={"LC_ALL": "C"})
        self.assertEqual(self.status(session.APP_ID)["interval"], 500)
        self.assertIn("“5”", self.gprofctl("record", "--interval", "5", "true", status=2, env={"LC_ALL": "C"}).stderr)


tap.main()
