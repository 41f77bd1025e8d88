"""Starts programs that have nothing of libgprof, and records them with gprofctl record -p."""

import json
import signal
import subprocess
from pathlib import Path

import gecko
import recording
import tap

BUILT = tap.BUILD_DIR / "tests/attach"
OUTPUT = "attached.json"


def read_status(pid, key):
    return Path(f"/proc/{pid}/status").read_text().split(f"\n{key}:\t")[1].split()[0]


class TestCase(recording.TestCase):
    def start(self, *argv, **options):
        """Returns the process, once it has said that it is ready."""
        process = self.spawn(*argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def scene(self, *arguments, **options):
        return self.start(BUILT / "scenes", *arguments, **options)

    def attach(self, pid, *options, gprofctl=(tap.GPROFCTL,), **more):
        """Returns gprofctl's process, once it has begun."""
        recorder = self.spawn(*gprofctl, "record", "-p", pid, "-o", OUTPUT, *options, stderr=subprocess.PIPE, **more)
        recorder.greeting = recorder.stderr.readline()
        self.assertIn("Ctrl-C writes the profile", recorder.greeting)
        return recorder

    def finish(self, recorder, interrupts=True):
        """Returns the profile, with what gprofctl printed as `said` and the report's JSON as `report`."""
        if interrupts:
            recorder.send_signal(signal.SIGINT)
        said = recorder.stderr.read()
        self.assertEqual(recorder.wait(tap.TIMEOUT), 0, said)
        profile = gecko.load(self.dir / OUTPUT)
        profile.said, profile.main = " ".join(said.split()), recording.main_thread(profile)
        profile.report = json.loads(self.gprofctl("report", "--json", OUTPUT).stdout)
        return profile

    def look(self, pid, duration="300ms", *options, **more):
        return self.finish(self.attach(pid, "--duration", duration, *options, **more), interrupts=False)

    def wait_for_samples(self, pid, count):
        """Each stop of a spinning thread is one voluntary switch."""
        goal = int(read_status(pid, "voluntary_ctxt_switches")) + count
        tap.wait_until(lambda: int(read_status(pid, "voluntary_ctxt_switches")) >= goal, "samples")

    def tell(self, process):
        print(file=process.stdin, flush=True)

    def end(self, process):
        """Returns the numbers that a scene prints at its end."""
        process.send_signal(signal.SIGUSR1)
        numbers = [int(word) for word in process.stdout.read().split()]
        self.assertEqual(process.wait(tap.TIMEOUT), 0)
        return numbers
