"""Programs that cannot be recorded run unharmed, and record says why and what to do."""

import os
import re
import shutil
import subprocess

import actors
import gecko
import i386
import recording
import tap
from actors import words


class Unrecordable(actors.TestCase):
    def check(self, argv, reason, gprofctl=(tap.GPROFCTL,), user=()):
        alone = self.command(*user, "sh", "-c", '"$@"', "sh", *argv, status=None)
        result = self.command(*gprofctl, "record", "--", *argv, status=alone.returncode)
        self.assertEqual(result.stdout, alone.stdout)
        self.assertRegex(result.stderr.splitlines()[-1], f"^gprofctl: Nothing of .* was recorded: .*{reason}")
        self.assertFalse((self.dir / "profile.json").exists())

        profile = self.record("sh", "-c", '"$@"; exit $?', "sh", *argv, status=alone.returncode, gprofctl=gprofctl)
        self.assertEqual(profile.result.stdout, alone.stdout)
        self.assertEqual(profile.result.stderr.splitlines()[:-1], alone.stderr.splitlines())

    def test_static(self):
        program = self.compile_actor("static", "-static")
        self.check([program, "burn=5", "describe", "exit=5"], "statically linked")

        profile = self.record(program, *words("spawn [ PLAIN burn=80 report=child ] wait"))
        self.assertSampled(profile, "child")

    def test_32_bit(self):
        i386.write_program(self.dir / "small", i386.EXIT_WITH_5)
        self.check(["./small"], "32-bit")

    def test_setuid(self):
        program = shutil.which("passwd")
        self.assertTrue(os.stat(program).st_mode & 0o4000)
        self.check([program, "--help"], "setuid", self.unprivileged_gprofctl(), recording.AS_USER)


class WrongProcess(actors.TestCase):
    def test_a_handover_is_noticed_and_the_advice_works(self):
        env = {**self.bus(), "PATH": f"{tap.GPROFCTL.parent}:{os.environ['PATH']}"}
        script = "GIO 'setenv=NOTE=two words' application=org.example.Single"
        self.assertNotIn("handed over", self.record_script(script, env=env).result.stderr)

        first = self.spawn(*words(script), env={**env, "STAY": 1}, stdout=subprocess.PIPE)
        self.assertEqual(first.stdout.readline(), "activated\n")
        result = self.record_script(script, env=env).result
        self.assertEqual((result.stdout, first.stdout.readline()), ("", "activated\n"))
        self.assertIn("actor-gio only handed over to an instance of org.example.Single", result.stderr)
        self.assertIn("gprofctl capture org.example.Single", result.stderr)

        advice = re.search("To record a new one: (.*)", result.stderr)[1]
        self.assertEqual(self.command("sh", "-c", advice, env=env).stdout, "activated\n")
        self.assertIsNone(gecko.load(self.dir / "profile.json").metadata("handed-over-to"))

    def test_work_that_escaped_the_recording_is_mentioned(self):
        work = "spawn [ PLAIN burn=400 ] wait"
        self.assertIn("the profile holds only", self.record_script(f"PLAIN clearenv {work}").result.stderr)
        self.assertNotIn("holds only", self.record_script(f"PLAIN {work}").result.stderr)
        self.assertNotIn("holds only", self.record_script(f"PLAIN {work}", options=["--no-children"]).result.stderr)

    def test_flatpak_run(self):
        mock = self.dir / "flatpak"
        mock.write_text('#!/bin/sh\nexec env -i echo "$@"\n')
        mock.chmod(0o755)
        result = self.record(mock, "--user", "run", "--command", "run.sh", "org.example.App//beta", "a file").result
        self.assertIn("drops the preload", result.stderr)
        self.assertIn("flatpak --user run --env=GPROF_STARTUP=1 --command run.sh org.example.App//beta 'a file'\n",
                      result.stderr)
        self.assertIn("gprofctl capture org.example.App\n", result.stderr)
        self.assertNotIn("preload", self.record(mock, "info", "org.example.App").result.stderr)


tap.main()
