import json

import tap


def put(document, path, value):
    """Sets the value at a path such as "threads.0.name"; ... removes it."""
    *steps, last = (int(step) if step.lstrip("-").isdigit() else step for step in path.split("."))
    for step in steps:
        document = document[step]
    if value is ...:
        del document[last]
    else:
        document[last] = value


class TestCase(tap.TestCase):
    def export(self, fixture="full", layout="processed", **options):
        argv = tap.BUILD_DIR / "tests/support/write-fixture", fixture, "gecko", f"{{'layout': <'{layout}'>}}"
        return self.command(*argv, text=False, **options).stdout

    def document(self, changes=None, fixture="full", layout="processed"):
        document = json.loads(self.export(fixture, layout))
        for path, value in (changes or {}).items():
            put(document, path, value)
        return document

    def save(self, name, content):
        """CONTENT is bytes, or a document."""
        path = self.dir / name
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return path

    def rewrite(self, content, *options, **more):
        return self.gprofctl("convert", self.save("in.json", content), "-o", "-", *options, text=False, **more).stdout
