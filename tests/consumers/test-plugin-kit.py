"""The manual's exporter, built against an installed tree as somebody else's would be."""

import csv
import re
import shlex
import subprocess

import tap

EXAMPLE = tap.SOURCE_DIR / "docs/examples/csv-exporter"


class PluginKit(tap.TestCase):
    def install(self):
        """Installs libgprof in a folder, and then the example into that tree. Returns the tree's gprofctl."""
        root = self.dir / "root"
        self.command("meson", "install", "-C", tap.BUILD_DIR, "--no-rebuild", "--destdir", root)
        [package] = root.rglob("libgprof-1.pc")
        package.write_text(re.sub(r"(?m)^prefix=", f"prefix={root}", package.read_text()))
        self.env = {"PKG_CONFIG_PATH": package.parent, "GPROF_EXPORTER_PATH": None, "XDG_CACHE_HOME": self.dir}
        self.command("meson", "setup", "--werror", "example", EXAMPLE, env=self.env)
        self.command("meson", "install", "-C", "example", env=self.env)
        return next(root.rglob("bin/gprofctl"))

    def start_application(self):
        """Returns its pid, once it has recorded something."""
        bus = self.spawn("dbus-daemon", "--session", "--nofork", "--print-address", f"--address=unix:dir={self.dir}",
                         stdout=subprocess.PIPE)
        self.env["DBUS_SESSION_BUS_ADDRESS"] = bus.stdout.readline().strip()
        flags = shlex.split(self.command("pkg-config", "--cflags", "--libs", "libgprof-1", env=self.env).stdout)
        libdir = self.env["PKG_CONFIG_PATH"].parent
        self.command("cc", "-g", "-o", "workload", tap.SOURCE_DIR / "tests/consumers/workload.c", *flags,
                     f"-Wl,-rpath,{libdir}")
        application = self.spawn("./workload", "--stay", env=self.env, stdout=subprocess.PIPE)
        self.assertEqual(application.stdout.readline(), "ready\n")
        return application.pid

    def test_an_installed_exporter_is_chosen_by_suffix_and_by_name_over_the_bus(self):
        gprofctl = self.install()
        self.assertRegex(self.command(gprofctl, "exporters", env=self.env).stdout, r"csv +\.csv .*\n +-O header=true")

        fixture = self.command(tap.BUILD_DIR / "tests/support/write-fixture", "full", "gecko").stdout
        (self.dir / "a.json").write_text(fixture)
        self.command(gprofctl, "convert", "a.json", "-o", "a.csv", env=self.env)
        rows = list(csv.DictReader((self.dir / "a.csv").read_text().splitlines()))
        self.assertIn({"function": "blend_pixel", "nanoseconds": "50000000"}, rows)
        self.assertEqual(sum(int(row["nanoseconds"]) for row in rows), 198000000)

        name = f"org.libgprof.Profiler1.p{self.start_application()}"
        self.command("gdbus", "wait", "--session", name, env=self.env)
        reply = self.command("gdbus", "call", "--session", "--dest", name, "--object-path", "/org/libgprof/Profiler1",
                             "--method", "org.libgprof.Profiler1.Capture", "csv", "{'header': <false>}", env=self.env)
        with open(re.fullmatch(r"\('(.*\.csv)',\)\n", reply.stdout)[1]) as captured:
            times = dict(csv.reader(captured))
        self.assertNotIn("function", times)
        self.assertGreater(int(times["mix"]), 0)

    def test_the_manual_quotes_the_example_as_it_is(self):
        quotes = re.findall(r"```c\n(.*?)```", (tap.SOURCE_DIR / "docs/writing-an-exporter.md").read_text(), re.S)
        self.assertTrue(quotes)
        for quote in quotes:
            self.assertIn("".join(quote.split()), "".join((EXAMPLE / "csv.c").read_text().split()))


tap.main()
