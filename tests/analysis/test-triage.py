"""gprofctl triage, on the stall files of a program that logs its own stalls."""

import gzip
import html.parser
import json
import os
import re
import shutil
import subprocess
import time

import tap

OLD, NEW = (tap.BUILD_DIR / "tests/analysis" / name for name in ("release-old", "release-new"))
CALLBACKS = {"computation": "make_thumbnails", "sleep": "retry_later", "read": "load_settings"}


class Page(html.parser.HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


class Triage(tap.TestCase):
    def environment(self, user):
        return {
            "XDG_STATE_HOME": self.dir / user,
            "GPROF_STALL": "100ms",
            "GPROF_TICK": "timer",
            "LD_LIBRARY_PATH": tap.BUILD_DIR / "gather",
        }

    def run_release(self, program, version, *steps, user="ann", folder="stalls", output="whole.json"):
        """Returns the program's log, as pairs of a step and its milliseconds."""
        log = self.gprofctl(
            "record",
            "-q",
            "-o",
            output,
            "--stall-dir",
            folder,
            "--",
            program,
            version,
            *steps,
            env=self.environment(user),
        ).stdout
        return [(step, float(length)) for step, length in map(str.split, log.splitlines())]

    def triage(self, *argv):
        return json.loads(self.gprofctl("triage", "--json", *argv).stdout)

    def by_cause(self, ranking):
        """A loaded machine can add stalls of its own, outside the program's steps."""
        groups = [group for group in ranking["groups"] if group["source"] == "step" and group["cause"] in CALLBACKS]
        self.assertEqual(len(groups), len({group["cause"] for group in groups}), groups)
        return {group["cause"]: group for group in groups}

    def metadata(self, path):
        return {
            note["key"]: note["text"] for note in json.loads(self.gprofctl("report", "--json", path).stdout)["metadata"]
        }

    def files(self, folder="stalls"):
        return sorted((self.dir / folder).glob("*.json.gz"))

    def check_two_versions(self, old, new):
        first = self.run_release(old, "1.9", "sleep", "computation", "sleep", output="old.json")
        second = self.run_release(new, "1.10", "read", "sleep", "read", "computation", "read", output="new.json")
        second += self.run_release(new, "1.10", "read", "sleep", user="bob")
        ranking = self.triage("stalls")
        groups = self.by_cause(ranking)

        self.assertEqual([row["version"] for row in ranking["versions"]], ["1.9", "1.10"])
        self.assertEqual(
            {cause: group["trend"] for cause, group in groups.items()},
            {"read": "new", "sleep": None, "computation": None},
        )
        self.assertEqual(
            (groups["read"]["installations"], groups["computation"]["installations"]), (2, 1 + (old.name != new.name))
        )
        totals = [group["total_ms"] for group in ranking["groups"]]
        self.assertEqual(totals, sorted(totals, reverse=True))
        hours = {row["version"]: row["recorded_ms"] / 3600e3 for row in ranking["versions"]}
        for cause, group in groups.items():
            counts = {
                version: [step for step, _ in log].count(cause) for version, log in (("1.9", first), ("1.10", second))
            }
            self.assertEqual(
                {row["version"]: row["count"] for row in group["versions"]}, {v: n for v, n in counts.items() if n}
            )
            for row in group["versions"]:
                self.assertAlmostEqual(row["per_hour"], counts[row["version"]] / hours[row["version"]], 3)

            # A stall holds the step that the program timed, and a little more.
            logged = sorted(length for step, length in first + second if step == cause)
            self.assertEqual(group["count"], len(logged))
            self.assertGreaterEqual(group["total_ms"], sum(logged) - 0.01)
            self.assertGreaterEqual(group["p50_ms"], logged[(len(logged) - 1) // 2] - 0.01)
            listed = json.loads(self.gprofctl("report", "--json", group["best_file"]).stdout)["stalls"]["list"]
            self.assertIn(
                (group["best_start_ms"], group["worst_ms"]),
                [(stall["start_ms"], stall["duration_ms"]) for stall in listed],
            )

        self.assertIn("[new in 1.10]", self.gprofctl("triage", "stalls").stdout)
        diff = json.loads(self.gprofctl("diff", "--json", "old.json", "new.json").stdout)
        self.assertEqual(
            [
                (change["name"], change["after"])
                for change in diff["groups"]
                if change["new"] and change["unit"] == "count" and "|step|" in change["name"]
            ],
            [(groups["read"]["signature"], 3)],
        )
        self.assertIn("wait:read.total", [change["figure"] for change in diff["waits"] if change["before"] == 0])
        text = self.gprofctl("diff", "old.json", "new.json").stdout
        self.assertRegex(text.splitlines()[0], "of stalls (is|are) new")
        self.assertLess(text.index(groups["read"]["signature"]), text.index("Functions by self"))
        return groups

    def test_two_versions_have_the_counts_that_they_logged(self):
        groups = self.check_two_versions(OLD, NEW)
        self.assertEqual({cause: group["callback"] for cause, group in groups.items()}, CALLBACKS)
        self.assertIn("waiting in a read", groups["read"]["explanation"])
        self.assertIn(
            ("load_settings", "release.c"), [(frame["name"], frame["file"]) for frame in groups["read"]["stack"]]
        )

    def test_so_do_stripped_ones_and_debug_files_name_them(self):
        for name in "old", "new", "debug":
            (self.dir / name).mkdir()
        for name, program in ("old", OLD), ("new", NEW):
            self.command("strip", "-o", f"{name}/app", program)
            self.command("objcopy", "--only-keep-debug", program, f"debug/{name}.debug")
        groups = self.check_two_versions(self.dir / "old/app", self.dir / "new/app")
        self.assertRegex(groups["read"]["callback"], r"^app\+0x")

        def count_openings(*paths):
            result = self.command(
                # The leak check does not work under ptrace.
                "env",
                "LSAN_OPTIONS=detect_leaks=0",
                "strace",
                "-f",
                "-o",
                "trace",
                "-e",
                "trace=openat",
                tap.GPROFCTL,
                "triage",
                "--json",
                "--debug-dir",
                "debug",
                *paths,
            )
            return json.loads(result.stdout), (self.dir / "trace").read_text().count("new.debug")

        named, n_openings = count_openings("stalls")
        self.assertEqual(
            {
                cause: (group["callback"], group["count"], group["trend"])
                for cause, group in self.by_cause(named).items()
            },
            {cause: (CALLBACKS[cause], group["count"], group["trend"]) for cause, group in groups.items()},
        )
        shutil.copytree(self.dir / "stalls", self.dir / "again")
        self.assertGreater(n_openings, 0)
        self.assertEqual(count_openings("stalls", "again")[1], n_openings)

    def test_a_hang_counts_once_at_its_full_length_in_any_copy(self):
        [(_, length)] = self.run_release(NEW, "1", "hang")
        early = self.by_cause(self.triage(self.files()[0]))["sleep"]
        self.assertEqual((early["count"], early["unfinished"]), (1, 1))

        plain = self.triage("stalls")
        hang = self.by_cause(plain)["sleep"]
        self.assertEqual((hang["count"], hang["unfinished"], hang["files"]), (1, 0, len(self.files())))
        self.assertGreaterEqual(hang["total_ms"], length - 0.01)

        for index, path in enumerate(self.files()):
            self.gprofctl("convert", path, "-O", "redact=true", "-o", f"stalls/z{index}.json")
        self.assertEqual(self.triage("stalls", "stalls", f"stalls/{self.files()[0].name}"), plain)
        self.gprofctl("combine", *self.files(), "-o", "combined.json")
        self.gprofctl("convert", self.files()[-1], "--during", "Stall", "-o", "part.json")
        mixed = self.triage("stalls", "whole.json", "combined.json", "part.json")
        self.assertEqual(
            [mixed[key] for key in ("count", "total_ms", "recorded_ms")],
            [plain[key] for key in ("count", "total_ms", "recorded_ms")],
        )
        self.assertEqual(
            [self.triage(path)["per_hour"] for path in ("whole.json", "combined.json", "part.json")], [None] * 3
        )

    def test_the_figures_are_those_of_the_report(self):
        self.run_release(NEW, "1", "sleep", "read", "sleep", "computation")
        report, ranking = json.loads(self.gprofctl("report", "--json", "whole.json").stdout)["stalls"], self.triage(
            "whole.json"
        )
        for keys, ours, theirs in [
            (["count", "total_ms", "p50_ms", "worst_ms"], [ranking], [report]),
            (["signature", "count", "total_ms", "worst_ms"], ranking["groups"], report["groups"]),
        ]:
            self.assertEqual(
                [[row[key] for key in keys] for row in ours], [[row[key] for key in keys] for row in theirs]
            )

    def test_builds_stand_in_for_versions_and_a_cause_can_be_gone(self):
        self.run_release(NEW, "", "read", "sleep")
        self.run_release(OLD, "", "sleep", user="bob")
        ranking = self.triage("stalls", "--by", "executable")
        builds = [
            re.search(r"Build ID: (.{12})", self.command("readelf", "-n", program).stdout)[1] for program in (NEW, OLD)
        ]
        self.assertEqual([row["version"] for row in ranking["versions"]], [f"build {build}" for build in builds])
        groups = self.by_cause(ranking)
        self.assertEqual((groups["read"]["trend"], groups["sleep"]["trend"]), ("gone", None))
        self.assertEqual({row["value"]: row["count"] for row in groups["sleep"]["split"]}, {str(OLD): 1, str(NEW): 1})
        self.assertIn("No file has the metadata “colour”", self.gprofctl("triage", "stalls", "--by", "colour").stderr)

    def test_bad_files_are_named_and_those_of_release_1_0_mix_in(self):
        self.run_release(NEW, "1", "sleep")
        first_release = tap.SOURCE_DIR / "tests/gecko/version-1.json"
        alone, n_old = (
            self.triage("stalls"),
            json.loads(self.gprofctl("report", "--json", first_release).stdout)["stalls"]["count"],
        )
        folder = self.dir / "stalls/more"
        folder.mkdir()
        shutil.copy(first_release, folder)
        (folder / "cut.json.gz").write_bytes(self.files()[0].read_bytes()[:300])
        (folder / "empty.json").touch()
        (folder / "round").symlink_to("..")
        os.mkfifo(folder / "pipe")

        result = self.gprofctl("triage", "--json", "stalls", "absent")
        mixed = json.loads(result.stdout)
        bad = ["absent", "stalls/more/cut.json.gz", "stalls/more/empty.json", "stalls/more/pipe"]
        self.assertEqual(sorted(row["file"] for row in mixed["skipped"]), bad)
        self.assertEqual(sorted(re.findall(r"Skipped (.*?): ", result.stderr)), bad)
        self.assertGreater(n_old, 0)
        self.assertEqual((mixed["count"], mixed["per_hour"]), (alone["count"] + n_old, alone["per_hour"]))
        self.assertIn("no profile", self.gprofctl("triage", "absent", status=1).stderr)
        self.assertIn(".html", self.gprofctl("triage", "-o", self.files()[0], "stalls", status=2).stderr)

    def test_text_stays_text(self):
        text = '<img src=x>&amp;"%s\x1b[2J\u202e'
        self.run_release(NEW, text, "sleep", folder=text)
        [path] = self.files(text)
        path.write_bytes(
            gzip.compress(gzip.decompress(path.read_bytes()).replace(b"retry_later", json.dumps(text)[1:-1].encode()))
        )
        (self.dir / text / text).touch()
        argv = text, "--by", "application-version"

        ranking = self.triage(*argv)
        self.assertEqual((ranking["versions"][0]["version"], self.by_cause(ranking)["sleep"]["callback"]), (text, text))
        result = self.gprofctl("triage", *argv)
        self.gprofctl("triage", *argv, "-o", "page.html")
        page = Page(self.dir / "page.html")
        for shown in result.stdout, result.stderr, page.text:
            self.assertIn('<img src=x>&amp;"%s\\x1b[2J\\u202e', shown)
            self.assertNotRegex(shown, "[\x1b\u202e]")
        self.assertFalse(page.tags & {"img", "script", "link"} or page.attributes & {"src", "href"})

    def test_an_installation_has_a_random_id_that_can_be_reset(self):
        self.gprofctl("record", "-o", "plain.json", "--", NEW, "1", "sleep", env=self.environment("ann"))
        self.assertFalse((self.dir / "ann").exists())
        self.assertNotIn("installation-id", self.metadata("plain.json"))

        def find_id():
            self.run_release(NEW, "1", "sleep")
            return self.metadata(self.files()[-1]).get("installation-id")

        first, kept = find_id(), self.dir / "ann/libgprof/release-new.id"
        self.assertRegex(first, "^[0-9a-f]{32}$")
        self.assertEqual((find_id(), kept.read_text().strip()), (first, first))
        kept.unlink()
        self.assertNotIn(find_id(), (first, None))
        shutil.rmtree(self.dir / "ann")
        (self.dir / "ann").touch()
        self.assertIsNone(find_id())

    def test_an_application_s_own_files_share_out_the_recorded_time(self):
        start = time.monotonic()
        process = self.spawn(
            NEW,
            "1",
            "hang",
            "stay",
            stdout=subprocess.PIPE,
            env={
                **self.environment("ann"),
                "GPROF_STARTUP": 1,
                "GPROF_STALL_DIR": self.dir / "stalls",
                "GPROF_STALL_REDACT": 1,
            },
        )
        length = float(process.stdout.readline().split()[1])
        ranking = tap.wait_until(
            lambda: len(self.files()) > 1 and (found := self.triage("stalls"))["unfinished"] == 0 and found,
            "the whole hang",
        )
        self.assertEqual((self.by_cause(ranking)["sleep"]["count"], ranking["installations"]), (1, 1))
        self.assertTrue(length <= ranking["recorded_ms"] <= (time.monotonic() - start) * 1e3, ranking)


tap.main()
