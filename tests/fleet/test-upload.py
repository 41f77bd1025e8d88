"""What gprofctl upload sends, and how it takes the answers of a server that follows a script."""

import base64
import http.server
import json
import os
import re
import socket
import ssl
import threading
import time

import servers
import tap


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.time = time.monotonic()
        self.server.requests.append(self)
        status, text, headers = self.server.script.pop(0) if self.server.script else (200, "", {})
        self.send_response(status)
        for name, value in {"Content-Length": len(text), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *unused):
        pass


class Upload(tap.TestCase):
    def setUp(self):
        super().setUp()
        (self.dir / "stalls").mkdir()
        self.profile = self.command(tap.BUILD_DIR / "tests/support/write-fixture", "full", "gecko").stdout
        for name in "abc":
            (self.dir / f"stalls/{name}.json").write_text(self.profile)
        self.server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
        self.requests = self.server.requests = []
        self.server.script = []
        self.url = f"http://127.0.0.1:{self.server.server_port}/"
        self.thread = threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True)
        self.addCleanup(self.server.server_close)

    def upload(self, *argv, env=None, **options):
        if not self.thread.is_alive():
            self.thread.start()
            self.addCleanup(self.server.shutdown)
        env = {"XDG_STATE_HOME": self.dir / "state", "GPROF_FLEET_CREDENTIALS": None, **(env or {})}
        return self.gprofctl("upload", "stalls", "--to", self.url, *argv, env=env, **options)

    def take_names(self):
        names = "".join(json.loads(request.body.splitlines()[0])["name"][0] for request in self.requests)
        self.requests.clear()
        return names

    def test_a_dry_run_shows_exactly_what_is_sent_and_the_manual_and_the_schema_have_each_member(self):
        shown = self.upload("--dry-run").stdout
        self.assertEqual(self.requests, [])
        self.upload()
        self.assertEqual("".join(request.body for request in self.requests), shown)
        rows = [json.loads(line) for line in self.requests[0].body.splitlines()]
        report = json.loads(self.gprofctl("report", "--json", "stalls/a.json").stdout)
        self.assertEqual(len(rows), report["stalls"]["count"])
        self.assertEqual(list(rows[0]), re.findall(r"(?m)^  (\w+) ", servers.SCHEMA))
        documented = "".join(re.findall(r"(?m)^\| `.*?\|", servers.MANUAL))
        self.assertEqual(set(rows[0]), set(re.findall(r"`(\w+)`", documented)))

    def test_rows_are_redacted(self):
        self.gprofctl("record", "-q", "-o", "stalls/d.json", "--", tap.BUILD_DIR / "tests/analysis/release-new",
                      "/home/ann/diary", env={"LD_LIBRARY_PATH": tap.BUILD_DIR / "gather"})
        plain = self.gprofctl("convert", "stalls/d.json", "-e", "stalls", "-o", "-").stdout
        self.upload()
        for secret in "/home/ann", json.dumps(socket.gethostname()):
            self.assertIn(secret, plain)
            self.assertNotIn(secret, self.requests[-1].body)

    def test_only_new_and_changed_files_are_sent_and_the_list_forgets_deleted_ones(self):
        self.upload()
        self.assertEqual(self.take_names(), "abc")
        (self.dir / "stalls/a.json").unlink()
        (self.dir / "stalls/b.json").write_text(self.profile + "\n")
        (self.dir / "stalls/d\n.json").write_text(self.profile)
        self.upload()
        self.upload()
        self.assertEqual(self.take_names(), "bd")
        [sent] = self.dir.glob("state/libgprof/*.sent")
        self.assertEqual(len(sent.read_text().splitlines()), 3)
        self.url += "?database=other"
        self.upload()
        self.assertEqual(self.take_names(), "bcd")

    def test_a_bad_file_is_named_and_the_others_are_sent(self):
        (self.dir / "stalls/a.json").write_text("{")
        self.assertIn("Skipped stalls/a.json", self.upload(status=1).stderr)
        self.assertEqual(self.take_names(), "bc")

    def test_size_and_rate_are_bounded(self):
        size = len(self.upload("--dry-run").stdout.encode()) // 3
        self.assertIn("more than --max-size", self.upload(f"--max-size={size - 1}B", status=1).stderr)
        start = time.monotonic()
        result = self.upload(f"--max-size={3 * size - 1}B", f"--max-rate={size}B")
        self.assertIn("goes on from stalls/c.json", result.stderr)
        self.assertGreaterEqual(self.requests[1].time - start, 1)
        self.assertEqual(self.take_names(), "ab")
        self.upload()
        self.assertEqual(self.take_names(), "c")

    def test_long_rows_go_in_several_requests_of_whole_lines(self):
        self.gprofctl("record", "-q", "-o", "stalls/d.json", "--", tap.BUILD_DIR / "tests/analysis/release-new",
                      "VERSION-X", *["sleep"] * 4, env={"LD_LIBRARY_PATH": tap.BUILD_DIR / "gather"})
        path = self.dir / "stalls/d.json"
        path.write_text(path.read_text().replace("VERSION-X", "x" * 70000))
        self.upload("--max-rate=1G")
        self.assertEqual("".join(request.body for request in self.requests), self.upload("--dry-run").stdout)
        self.assertRegex(self.take_names(), "^abcdd+$")

    def test_the_timer_s_service_has_a_command_that_works(self):
        unit = (tap.BUILD_DIR / "gather/tools/fleet/gprof-upload@.service").read_text()
        self.upload("--dry-run")
        arguments = re.search('ExecStart=".*/gprofctl" (.*)', unit)[1]
        env = {"URL": self.url, "FOLDER": "stalls", "XDG_STATE_HOME": self.dir / "state"}
        self.command("sh", "-c", f'"$0" {arguments}', tap.GPROFCTL, env=env)
        self.assertEqual(self.take_names(), "abc")

    def test_a_busy_server_is_tried_again_ever_later(self):
        self.server.script = [(503, "", {}), (500, "Code: 252, Too many parts", {})]
        self.upload()
        self.assertGreaterEqual(self.requests[1].time - self.requests[0].time, 1)
        self.assertGreaterEqual(self.requests[2].time - self.requests[1].time, 2)
        self.assertEqual(self.take_names(), "aaabc")

    def test_what_is_not_accepted_is_sent_by_the_next_run(self):
        for answer, message in (
            ((429, "", {"Retry-After": 3600}), "busy"),
            ((200, "<html>Log in to this network</html>", {}), "does not answer as ClickHouse does"),
            ((307, "", {"Location": self.url + "elsewhere"}), "HTTP 307"),
            ((403, "\x1b[2J", {}), r"password (HTTP 403): \x1b"),
        ):
            self.server.script = [answer]
            self.assertIn(message, self.upload(status=1).stderr)
            self.assertEqual(self.take_names(), "a")
        self.server.script = [(200, "", {}), (413, "", {})]
        self.assertIn("Skipped stalls/b.json", self.upload(status=1).stderr)
        self.upload()
        self.assertEqual(self.take_names(), "abcb")

    def test_a_server_that_is_down_loses_no_file(self):
        self.server.server_close()
        env = {"XDG_STATE_HOME": self.dir / "state"}
        down = self.gprofctl("upload", "stalls", "--to", self.url, "--retries=0", env=env, status=1)
        self.assertRegex(down.stderr, "Cannot reach 127.0.0.1.*refused")
        self.server.socket = socket.create_server(self.server.server_address)
        self.upload()
        self.assertEqual(self.take_names(), "abc")

    def test_credentials_come_from_a_file_or_the_environment(self):
        (self.dir / "credentials").write_text("file:a:b\n")
        for argv, expected in ((), b"variable:c"), (("--credentials", "credentials"), b"file:a:b"):
            self.upload("--again", *argv, env={"GPROF_FLEET_CREDENTIALS": "variable:c"})
            self.assertEqual(self.requests[-1].headers["Authorization"], "Basic " + base64.b64encode(expected).decode())

    def test_bad_options_send_nothing(self):
        for argv, message in (
            (["--to", self.url.replace("//", "//ann:secret@")], "password in a URL"),
            (["--to", self.url + "?password=secret"], "password in a URL"),
            # This is our server too, under an address that does not count as localhost.
            (["--to", self.url.replace("127.0.0.1", "[::ffff:127.0.0.1]")], "not encrypted"),
            (["--to", "stalls"], "must begin with"),
            (["--credentials", os.devnull], "USER:PASSWORD"),
            (["--max-rate=0B"], "takes a size"),
        ):
            complaint = self.upload(*argv, status=2).stderr
            self.assertIn(message, complaint)
            self.assertNotIn("secret", complaint)
        self.assertEqual(self.requests, [])
        self.assertIn("either", self.gprofctl("triage", "stalls", "--from", self.url, status=2).stderr)

    def test_a_certificate_must_be_trusted_and_for_this_host(self):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*servers.make_certificate(self, "DNS:other.invalid"))
        self.server.socket = context.wrap_socket(self.server.socket, server_side=True)
        self.url = self.url.replace("http", "https")
        self.assertIn("certificate", self.upload("--ca-file=certificate.pem", status=1).stderr)
        context.load_cert_chain(*servers.make_certificate(self))
        self.assertIn("certificate", self.upload(status=1).stderr)
        self.assertEqual(self.requests, [])
        self.upload("--ca-file=certificate.pem")
        self.assertEqual(self.take_names(), "abc")

    def test_only_gprofctl_links_an_http_client(self):
        files = [tap.GPROFCTL, *tap.BUILD_DIR.glob("exporters/*.so"), *tap.BUILD_DIR.glob("gather/libgprof-1/*.so"),
                 tap.BUILD_DIR / "gather/libgprof-1.so", tap.BUILD_DIR / "gather/tools/collect/gprof-collect"]
        self.assertEqual([file for file in files if "libsoup" in self.command("ldd", file).stdout], [tap.GPROFCTL])


tap.main()
