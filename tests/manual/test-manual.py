"""Runs the commands and compiles the code in README.md and docs/*.md. A new page needs no change here.

A page's blocks run in order, in one folder, against an installed tree:

    sh      runs under `bash -e`, beside profile.json, docs/, my-app on the PATH and a recording org.example.App
    c       is compiled with <gprof.h>, at file scope if it defines a function and else inside one
    meson   is built, with a main.c
    json    is parsed

A comment on the line before a block changes that:

    <!-- given: CODE -->        comes first: commands, declarations or meson lines that the block takes for granted
    <!-- status: 1 -->          the block must end with this status
    <!-- not run: REASON -->
"""

import collections
import json
import re
import shlex
import shutil
import tempfile
from pathlib import Path

import recording
import session
import tap

Block = collections.namedtuple("Block", "place language code notes")
MY_APP = tap.BUILD_DIR / "tests/manual/my-app"

# For what is made once and serves every page.
_shared = tempfile.TemporaryDirectory(prefix="gprof-test-")
SHARED = Path(_shared.name)


def find_blocks(page):
    text = page.read_text()
    for match in re.finditer(r"^((?:<!-- .* -->\n)*)```(\w*)\n((?s:.*?))^```$", text, re.MULTILINE):
        line = text.count("\n", 0, match.start(3))
        notes = dict(re.findall(r"<!-- ([a-z ]+): (.*) -->", match[1]))
        if hasattr(Page, f"check_{match[2]}") and "not run" not in notes:
            yield Block(f"{page.name}:{line}", match[2], match[3], notes)


class Page(session.TestCase):
    def setUp(self):
        super().setUp()
        prefix = recording.install(self, SHARED)
        [package] = prefix.glob("**/libgprof-1.pc")
        package.write_text(re.sub("(?m)^prefix=.*", f"prefix={prefix}", package.read_text()))
        self.env |= {
            "PATH": f"{prefix}/bin:{MY_APP.parent}:/usr/local/bin:/usr/bin:/bin",
            "PKG_CONFIG_PATH": package.parent,
            "LD_LIBRARY_PATH": package.parents[1],
            "BROWSER": shlex.quote(str(tap.SOURCE_DIR / "tests/manual/browser")),
            "GPROF_EXPORTER_PATH": self.dir / "docs/examples/csv-exporter",
            "DEBUGINFOD_URLS": None,
        }
        self.app = None

    def set_the_scene(self):
        shutil.copytree(tap.SOURCE_DIR / "docs", self.dir / "docs")
        (self.dir / "my-app").symlink_to(MY_APP)
        if not (SHARED / "profile.json").exists():
            self.command("gprofctl", "record", "-o", SHARED / "profile.json", "--", "my-app")
        shutil.copy(SHARED / "profile.json", self.dir)
        self.app = self.launch("app=org.example.App", "attach", "register", "start", "spin=20")
        self.wait_for("org.example.App")
        self.wait_for(self.app.name)

    def check_sh(self, block):
        if self.app is None:
            self.set_the_scene()
        script = f"{block.notes.get('given', '')}\n{block.code}".replace("p1234", f"p{self.app.pid}")
        self.command("bash", "-e", "-c", script, status=int(block.notes.get("status", 0)))

    def check_c(self, block):
        body = block.code if re.search(r"^\w+ \(.*\)\n\{$", block.code, re.MULTILINE) else f"void f (void) {{ do {{\n{block.code}}} while (0); }}"
        flags = shlex.split(self.command("pkg-config", "--cflags", "libgprof-1").stdout)
        self.command("cc", "-fsyntax-only", "-Wall", "-Wno-unused", "-Werror", *flags, "-xc", "-",
                     input=f"#include <gprof.h>\n{block.notes.get('given', '')}\n{body}")

    def check_meson(self, block):
        project = self.dir / block.place.replace(":", "-")
        project.mkdir()
        shutil.copy(tap.SOURCE_DIR / "tests/install/app/app.c", project / "main.c")
        (project / "meson.build").write_text(block.notes.get("given", "").replace("; ", "\n") + "\n" + block.code)
        result = self.command("meson", "setup", project / "_build", project, status=None)
        self.assertEqual(result.returncode, 0, result.stdout)
        self.command("ninja", "-C", project / "_build")

    def check_json(self, block):
        json.loads(block.code)


def add_case(page):
    blocks = list(find_blocks(page))

    def test(self):
        for block in blocks:
            with self.subTest(block.place):
                getattr(self, f"check_{block.language}")(block)

    if blocks:
        setattr(Page, f"test_{page.stem}", test)


class Links(tap.TestCase):
    def test_each_leads_to_a_file(self):
        for page in PAGES:
            for target in re.findall(r"\]\(([^):#]+)[)#]", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name} links to {target}")

    def test_each_anchor_is_a_heading(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\(([^):#]*)#([^)]+)\)", page.read_text()):
                headings = re.findall(r"(?m)^#+ (.*)", (page.parent / (target or page.name)).read_text())
                anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
                self.assertIn(anchor, anchors, f"{page.name} links to {target}#{anchor}")


PAGES = sorted([*tap.SOURCE_DIR.glob("README.md"), *tap.SOURCE_DIR.glob("docs/*.md")])
for each in PAGES:
    add_case(each)
tap.main()
