"""gprofctl upload and triage --from, against real servers."""

import json
import re
import shutil
import ssl
import urllib.error
import urllib.parse
import urllib.request

import servers
import tap

READER = {"GPROF_FLEET_CREDENTIALS": "reader:secret"}
NASTY = "'); DROP TABLE gprof_stalls; -- \\ \t\n\"%s é"


def make_files(case):
    """Stall files of two versions and two users, whole profiles that overlap them, a copy, and one without a stall."""
    for release, version, user, steps in (
        ("old", "1.9", "ann", ["sleep", "computation", "sleep", "sleep"]),
        ("new", "1.10", "ann", ["read", "hang", "read"]),
        ("new", "1.10", "bob", ["read", "sleep", "read"]),
        ("new", NASTY, "cat", ["sleep"]),
        ("new", "", "dan", []),
    ):
        env = {"XDG_STATE_HOME": case.dir / user, "GPROF_STALL": "100ms", "GPROF_TICK": "timer",
               "LD_LIBRARY_PATH": tap.BUILD_DIR / "gather"}
        case.gprofctl("record", "-q", "-o", f"whole-{release}-{user}.json", "--stall-dir", ".", "--",
                      tap.BUILD_DIR / f"tests/analysis/release-{release}", version, *steps, env=env)
    shutil.copy(case.dir / "whole-new-bob.json", case.dir / "a 'copy'.json")
    return sorted(path.name for path in case.dir.glob("*.json*"))


shared = tap.TestCase()


class Fleet(tap.TestCase):
    def setUp(self):
        super().setUp()
        for name in FILES:
            shutil.copy(shared.dir / name, self.dir)
        SERVER.ask("DROP TABLE IF EXISTS gprof_stalls")
        SERVER.ask(servers.SCHEMA)
        self.env = {"XDG_STATE_HOME": self.dir / "state", "GPROF_FLEET_CREDENTIALS": "writer:WRITER_PASSWORD"}

    def upload(self, *argv, to=None, files=None, **options):
        return self.gprofctl("upload", "--to", to or SERVER.url, "--max-rate=1G", *argv, *(files or FILES),
                             env=self.env, **options).stderr

    def assert_same(self, *argv, url=None, files=None):
        local = json.loads(self.gprofctl("triage", "--json", *argv, *(files or FILES)).stdout)
        remote = json.loads(self.gprofctl("triage", "--json", *argv, "--from", url or SERVER.url, env=READER).stdout)
        self.assertEqual(remote, local)
        return remote

    def count_rows(self):
        return int(SERVER.ask("SELECT count() FROM gprof_stalls"))

    def test_the_server_ranks_as_triage_does(self):
        self.upload()
        ranking = self.assert_same()
        counts = {group["callback"]: group["count"] for group in ranking["groups"] if group["source"] == "step"}
        self.assertEqual(counts, {"retry_later": 6, "load_settings": 4, "make_thumbnails": 1})
        self.assertEqual(ranking["installations"], 4)
        self.assertGreater(self.count_rows(), ranking["count"])
        self.assertIn(NASTY, [row["version"] for row in ranking["versions"]])
        self.assertEqual(len(self.assert_same("--by", "installation-id")["split"]), 5)
        self.assertEqual(self.gprofctl("triage", "--from", SERVER.url).stdout, self.gprofctl("triage", *FILES).stdout)

    def test_text_is_only_data(self):
        write_fixture = tap.BUILD_DIR / "tests/support/write-fixture"
        hostile = self.command(write_fixture, "hostile", "gecko", "{'redact': <true>}", text=False)
        (self.dir / NASTY).write_bytes(hostile.stdout)
        text = (self.dir / "whole-new-cat.json").read_text()
        (self.dir / "whole-new-cat.json").write_text(text.replace('"application-version"', json.dumps(NASTY)))
        files = NASTY, "whole-new-cat.json"
        self.upload(files=files)
        self.assertIn(NASTY, [row["value"] for row in self.assert_same("--by", NASTY, files=files)["split"]])

    def test_uploading_twice_changes_no_count(self):
        SERVER.ask("SYSTEM STOP MERGES")
        self.addCleanup(SERVER.ask, "SYSTEM START MERGES")
        self.upload()
        once = self.count_rows()
        self.assertIn(f"Files sent: 0 of {len(FILES)}", self.upload())
        self.assertEqual(self.count_rows(), once)
        self.upload("--again")
        self.assertEqual(self.count_rows(), 2 * once)
        self.assert_same()
        SERVER.ask("SYSTEM START MERGES")
        SERVER.ask("OPTIMIZE TABLE gprof_stalls FINAL")
        self.assertEqual(self.count_rows(), once)
        self.assert_same()

    def test_being_killed_halfway_changes_no_count(self):
        slow = self.spawn(tap.GPROFCTL, "upload", "--to", SERVER.url, "--max-rate=1B", *FILES, env=self.env)
        tap.wait_until(self.count_rows, "the first file")
        slow.kill()
        slow.wait()
        self.assertEqual(SERVER.ask("SELECT uniqExact(name) FROM gprof_stalls"), "1")
        self.upload()
        self.assert_same()

    def test_a_wrong_password_loses_no_file(self):
        for credentials in "writer:wrong", "nobody:wrong", "reader:secret":
            (self.dir / "credentials").write_text(credentials + "\n")
            self.assertIn("refuses this user or password", self.upload("--credentials", "credentials", status=1))
        self.upload()
        self.assert_same()

    def test_a_missing_table_and_an_empty_one_are_named(self):
        self.assertIn("no profile", self.gprofctl("triage", "--from", SERVER.url, status=1).stderr)
        self.assertIn("schema.sql", self.upload(to=SERVER.url + "?database=system", status=1))
        self.assertIn("schema.sql", self.gprofctl("triage", "--from", SERVER.url + "?database=system", status=1).stderr)

    def test_a_rejected_row_loses_no_file(self):
        SERVER.ask("ALTER TABLE gprof_stalls MODIFY COLUMN stack UInt8")
        complaints = self.upload(status=1)
        self.assertRegex(complaints, r"Skipped whole-old-ann.json: The server rejects .* Code: ")
        self.assertEqual(SERVER.ask("SELECT DISTINCT name FROM gprof_stalls"), "whole-new-dan.json")
        SERVER.ask("ALTER TABLE gprof_stalls DROP COLUMN stack")
        SERVER.ask("ALTER TABLE gprof_stalls ADD COLUMN stack String")
        self.upload()
        self.assert_same()

    def test_copies_on_two_shards_count_once_and_a_dead_server_is_named(self):
        first, second = servers.start_two_shards(self)
        self.upload(to=first.url + "?insert_distributed_sync=1")
        self.upload("--again", to=first.url + "?insert_distributed_sync=1")
        self.assertNotIn("0", [server.ask("SELECT count() FROM shard") for server in (first, second)])
        self.assert_same("--by", "installation-id", url=first.url)
        second.process.kill()
        second.process.wait()
        self.assertIn("out of order", self.gprofctl("triage", "--retries=0", "--from", first.url, status=1).stderr)
        self.assertIn("Cannot reach 127.0.0.1", self.upload("--retries=0", to=second.url, status=1))

    def start_the_manual_s_proxy(self):
        port, (certificate, key) = servers.find_free_port(), servers.make_certificate(self)
        block = re.search(r"```nginx\n(.*?)```", servers.MANUAL, re.DOTALL)[1]
        for old, new in (("443", f"127.0.0.1:{port}"), (":8123", f":{SERVER.port}"),
                         ("/etc/ssl/stalls.pem", certificate), ("/etc/ssl/private/stalls.key", key)):
            self.assertIn(old, block)
            block = block.replace(old, str(new), 1)
        folders = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        (self.dir / "nginx.conf").write_text(
            f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {folders} {block} }}")
        nginx = self.spawn(servers.find_server("nginx"), "-p", self.dir, "-e", "nginx.log", "-c", "nginx.conf")
        servers.wait_for_port(nginx, port)
        return f"https://127.0.0.1:{port}/", certificate

    def test_the_manual_s_proxy_admits_only_the_insert(self):
        url, certificate = self.start_the_manual_s_proxy()
        del self.env["GPROF_FLEET_CREDENTIALS"]
        self.upload("--ca-file", certificate, to=url)
        self.gprofctl("triage", "--from", url, "--ca-file", certificate, status=1)

        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(
            context=ssl.create_default_context(cafile=certificate)))
        drop = "DROP TABLE gprof_stalls"
        form = f'--b\r\nContent-Disposition: form-data; name="query"\r\n\r\n{drop}\r\n--b--\r\n'
        for path, body, headers in (("?query=SELECT%201", None, {}), ("ping", None, {}), ("", drop, {}),
                                    ("", f"; {drop}", {}), ("?query=" + urllib.parse.quote(drop + " --"), "x", {}),
                                    ("", form, {"Content-Type": "multipart/form-data; boundary=b"})):
            with self.subTest(path=path, body=body), self.assertRaises(urllib.error.HTTPError):
                opener.open(urllib.request.Request(url + path, body and body.encode(), headers))
        self.assert_same()


try:
    shared.setUp()
    SERVER = servers.ClickHouse(shared)
    FILES = make_files(shared)
    tap.main()
finally:
    shared.doCleanups()
