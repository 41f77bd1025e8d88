"""The ways to get libgprof. Each ends with a tree that must work alone: moved, and with its sources gone."""

import os
import re
import shutil
import subprocess

import gecko
import session
import tap

REQUIRED = ["gio-unix-2.0", "gmodule-no-export-2.0", "json-glib-1.0", "libdw", "libelf", "liblzma", "libunwind-generic"]
QUICKLY = ("-Doptimization=0", "-Ddebug=false")
APP = tap.SOURCE_DIR / "tests/install/app"


class Installation(session.TestCase):
    def setUp(self):
        super().setUp()
        # Only what the tree says may find its parts.
        self.env |= dict.fromkeys(["GPROF_EXPORTER_PATH", "LD_LIBRARY_PATH", "GIT_DIR", "GIT_INDEX_FILE", "DESTDIR"])
        self.work, self.prefix = self.dir / "work in progress", self.dir / "first prefix"
        self.checkout = self.work / "checkout"
        shutil.copytree(tap.SOURCE_DIR, self.checkout, ignore=self.what_is_no_source)
        for command in (["init"], ["add", "."], ["commit", "--message=Release"]):
            self.command("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *command, cwd=self.checkout)

    @staticmethod
    def what_is_no_source(folder, names):
        return [name for name in names if name in (".git", "node_modules") or name.startswith("_build")
                or os.path.exists(f"{folder}/{name}/meson-info")]

    def install(self, source, *options):
        self.command("meson", "setup", source / "_build", source, f"--prefix={self.prefix}", *QUICKLY, *options)
        self.command("meson", "install", "-C", source / "_build", timeout=1000)

    def leave_only_the_moved_prefix(self):
        shutil.rmtree(self.work)
        self.prefix = self.prefix.rename(self.dir / "moved prefix")

    def check_libraries_are_found_in_the_tree(self):
        files = [self.prefix / "bin/gprofctl", *self.prefix.glob("lib*/**/libgprof*.so"), *self.prefix.glob("**/gprof-collect")]
        self.assertGreaterEqual(len(files), 5)
        for file in files:
            for folders in re.findall(r"PATH.*\[(.*)\]", self.command("readelf", "--dynamic", file).stdout):
                self.assertRegex(folders, r"^(\$ORIGIN[^:]*:?)+$", file)
            for found in re.findall(r"libgprof\S* => (.*)", self.command("ldd", file).stdout):
                self.assertTrue(found.startswith(str(self.prefix)), f"{file}: {found}")

    def check_profile(self, name, marked=True):
        thread = gecko.load(self.dir / name).threads[0]
        self.assertIn("do_some_work", thread.total_ms())
        self.assertEqual(len(thread.markers_named("work")), marked)

    def check_the_main_job(self):
        self.check_libraries_are_found_in_the_tree()
        gprofctl, app, plain = self.prefix / "bin/gprofctl", self.prefix / "bin/app", self.dir / "plain"
        self.command(gprofctl, "doctor")

        flags = self.command("pkg-config", "--cflags", "--libs", "gio-2.0").stdout.split()
        self.command("cc", "-Wall", "-Werror", "-DGPROF_DISABLE", f"-I{self.prefix}/include/libgprof-1", "-o", plain, APP / "app.c", *flags)
        self.command(gprofctl, "record", "-o", "recorded.json", "-o", "recorded.html", "--", plain)
        self.check_profile("recorded.json", marked=False)
        self.assertIn("do_some_work", self.command(gprofctl, "report", "recorded.json").stdout)

        self.command(app, env={"GPROF_STARTUP": 1, "GPROF_SHUTDOWN": "linked.json"})
        self.check_profile("linked.json")
        [preload] = self.prefix.glob("**/libgprof-preload.so")
        self.command(plain, env={"GPROF_STARTUP": 1, "GPROF_SHUTDOWN": "preloaded.json",
                                 "LD_PRELOAD": preload.name, "LD_LIBRARY_PATH": preload.parent})
        self.check_profile("preloaded.json", marked=False)

        running = self.spawn(app, "wait", env={"GPROF_STARTUP": 1}, stdout=subprocess.PIPE)
        running.stdout.readline()
        self.wait_for(f"{session.INTERFACE}.p{running.pid}")
        self.command(gprofctl, "capture", running.pid, "-o", "captured.json")
        self.check_profile("captured.json")

        self.assertIn("Beispiele:", self.command(gprofctl, "record", "--help", env=self.german_locale()).stdout)


class Tarball(Installation):
    def hide_all_but_the_required_libraries(self):
        folder, wanted = self.dir / "pkgconfig", list(REQUIRED)
        folder.mkdir()
        while wanted:
            name = wanted.pop()
            if not (folder / f"{name}.pc").exists():
                (folder / f"{name}.pc").symlink_to(self.command("pkgconf", "--path", name).stdout.splitlines()[0])
                needs = self.command("pkgconf", "--print-requires", "--print-requires-private", name).stdout
                wanted += [line.split()[0] for line in needs.splitlines()]
        self.env |= {"PKG_CONFIG_LIBDIR": folder, "PKG_CONFIG_PATH": None, "CMAKE": "false"}

    def test_it_needs_only_the_required_libraries(self):
        self.hide_all_but_the_required_libraries()
        self.assertIn("gtk4 found: NO", self.command("meson", "setup", "_build", cwd=self.checkout).stdout)
        self.command("meson", "dist", "-C", "_build", "--no-tests", "--formats=gztar", cwd=self.checkout)
        [archive] = self.checkout.glob("_build/meson-dist/*.tar.gz")
        shutil.unpack_archive(archive, self.work)
        shutil.rmtree(self.checkout)
        self.install(self.work / archive.name.removesuffix(".tar.gz"), "-Dtests=disabled")

        [package] = self.prefix.glob("**/libgprof-1.pc")
        self.env["PKG_CONFIG_PATH"] = package.parent
        self.install(shutil.copytree(APP, self.work / "app"))
        for name in ("share/man/man1/gprofctl.1", "share/bash-completion/completions/gprofctl"):
            self.assertTrue((self.prefix / name).exists(), name)
        self.leave_only_the_moved_prefix()
        self.check_the_main_job()


class Subproject(Installation):
    def test_it_is_fetched_from_a_git_url(self):
        app = shutil.copytree(APP, self.work / "app")
        (app / "subprojects").mkdir()
        (app / "subprojects/libgprof.wrap").write_text(
            f"[wrap-git]\nurl = file://{self.checkout}\nrevision = HEAD\n[provide]\ndependency_names = libgprof-1\n"
        )
        self.install(app, "--force-fallback-for=libgprof-1", "--libdir=lib64")
        self.assertFalse((app / "_build/subprojects/libgprof/tests").exists())

        self.command(app / "_build/app", env={"GPROF_STARTUP": 1, "GPROF_SHUTDOWN": "uninstalled.json"})
        self.check_profile("uninstalled.json")
        self.leave_only_the_moved_prefix()
        self.check_the_main_job()


tap.main()
