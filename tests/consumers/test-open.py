"""gprofctl open, with a browser that only notes its address. The test then fetches as the page would."""

import gzip
import http.client
import socket
import subprocess
from urllib.parse import unquote, urlsplit

import tap

FIREFOX_PROFILER = "https://profiler.firefox.com/from-url/"
SPEEDSCOPE = "https://www.speedscope.app/#profileURL="


class Open(tap.TestCase):
    def setUp(self):
        super().setUp()
        self.noted = self.dir / "address"
        browser = self.dir / "mock browser"
        browser.write_text('#!/bin/sh\nprintf %s "$1" >address.new && mv address.new address\n')
        browser.chmod(0o755)
        self.env = {"BROWSER": f"absent-browser:'{browser}' %s"}

    def export(self, exporter, name, encode=bytes):
        content = self.command(tap.BUILD_DIR / "tests/support/write-fixture", "full", exporter, text=False).stdout
        (self.dir / name).write_bytes(encode(content))
        return self.dir / name

    def start(self, viewer, *argv):
        """Returns the process, and the address that the viewer is to fetch."""
        self.noted.unlink(missing_ok=True)
        process = self.spawn(tap.GPROFCTL, *argv, env=self.env, stderr=subprocess.PIPE)
        tap.wait_until(lambda: self.noted.exists() or process.poll() is not None, "the browser")
        self.assertTrue(self.noted.read_text().startswith(viewer), self.noted.read_text())
        url = urlsplit(unquote(self.noted.read_text().removeprefix(viewer)))
        self.assertEqual((url.scheme, url.hostname), ("http", "127.0.0.1"))
        return process, url

    def fetch(self, url, method="GET", path=None):
        connection = http.client.HTTPConnection("127.0.0.1", url.port, timeout=tap.TIMEOUT)
        self.addCleanup(connection.close)
        connection.request(method, path or url.path)
        return connection.getresponse()

    def test_each_format_is_served_once_to_its_viewer(self):
        for exporter, name, encode, viewer in (
            ("gecko", "my prößile #1.json", bytes, FIREFOX_PROFILER),
            ("gecko", "packed", gzip.compress, FIREFOX_PROFILER),
            ("gecko", "marked.json", lambda content: b"\xef\xbb\xbf\r\n" + content, FIREFOX_PROFILER),
            ("chrome", "trace.json", bytes, SPEEDSCOPE),
            ("pprof", "cpu.prof", gzip.compress, SPEEDSCOPE),
            ("folded", "a.folded", bytes, SPEEDSCOPE),
        ):
            with self.subTest(name):
                path = self.export(exporter, name, encode)
                process, url = self.start(viewer, "open", name)
                response = self.fetch(url)
                self.assertEqual(response.read(), path.read_bytes())
                self.assertEqual(response.headers["Access-Control-Allow-Origin"], viewer[: viewer.index("/", 8)])
                said = process.communicate(timeout=tap.TIMEOUT)[1]
                self.assertEqual(process.returncode, 0)
                self.assertIn(self.noted.read_text(), said)
                self.assertIn(str(path), said)

    def test_other_requests_get_nothing_and_do_not_end_the_wait(self):
        path = self.export("gecko", "a.json")
        process, url = self.start(FIREFOX_PROFILER, "open", path)
        with socket.create_connection(("127.0.0.1", url.port)):
            self.assertEqual(self.fetch(url, path="/a.json").status, 404)
            self.assertEqual(self.fetch(url, "POST").status, 405)
            self.assertEqual(self.fetch(url, "OPTIONS").read(), b"")
            self.assertEqual(self.fetch(url).read(), path.read_bytes())
            self.assertEqual(process.wait(tap.TIMEOUT), 0)

    def test_a_written_file_can_be_opened_at_once(self):
        process, url = self.start(SPEEDSCOPE, "convert", self.export("gecko", "a.json"), "-o", "a.pb", "--open")
        self.assertEqual(self.fetch(url).read(), (self.dir / "a.pb").read_bytes())
        self.assertEqual(process.wait(tap.TIMEOUT), 0)

    def test_a_page_needs_no_server(self):
        path = self.export("flamegraph", "a.html")
        self.gprofctl("open", path, env=self.env)
        tap.wait_until(self.noted.exists, "the browser")
        self.assertEqual(self.noted.read_text(), path.as_uri())

    def test_without_a_browser_it_waits_and_then_gives_up(self):
        path = self.export("gecko", "a.json")
        said = self.gprofctl("open", "--timeout=1", path, env={"BROWSER": "absent-browser"}, status=1).stderr
        self.assertRegex(said, "open that address yourself.*absent-browser.*\n.*No viewer fetched")

    def test_what_cannot_be_shown_is_refused(self):
        (self.dir / "empty").touch()
        self.export("flamegraph", "a.html.gz", gzip.compress)
        for name, cause in (
            ("absent", "No such file"),
            (".", "not a regular file"),
            ("empty", "no format"),
            ("a.html.gz", "gunzip"),
        ):
            self.assertIn(cause, self.gprofctl("open", name, env=self.env, status=1).stderr)
        self.assertFalse(self.noted.exists())


tap.main()
