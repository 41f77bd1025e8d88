"""gprofctl record -p leaves a process as it found it, and says why where it cannot attach."""

import os
import random
import signal
import time

import attaching
import i386
import sandbox
import tap

FAST = ("--interval", "100us")


class Harm(attaching.TestCase):
    def kill_at_random_moments(self, pid):
        moments = random.Random(1)
        for _ in range(25):
            recorder = self.attach(pid, *FAST)
            self.wait_for_samples(pid, 3)
            time.sleep(moments.random() / 200)
            recorder.kill()
            recorder.wait()
            self.assertEqual(attaching.read_status(pid, "TracerPid"), "0")

    def test_it_runs_on_whenever_gprofctl_is_killed(self):
        process = self.scene("spin")
        self.kill_at_random_moments(process.pid)
        self.end(process)

    def test_every_signal_arrives(self):
        process = self.scene("signals")
        recorder = self.attach(process.pid, *FAST)
        self.wait_for_samples(process.pid, 500)
        self.finish(recorder)
        self.kill_at_random_moments(process.pid)
        sent, received = self.end(process)
        self.assertGreater(sent, 0)
        self.assertEqual(received, sent)

    def test_no_wait_is_cut_short(self):
        process = self.scene("sleeps")
        recorder = self.attach(process.pid, *FAST)
        self.wait_for_samples(process.pid, 4000)
        self.assertGreater(self.finish(recorder).processes[0].ticks, 10)
        self.assertEqual(self.end(process)[1], 0)

    def test_a_blocked_thread_is_not_woken(self):
        process = self.scene("nested")
        tap.wait_until(lambda: attaching.read_status(process.pid, "State") == "S", "its poll")
        before = attaching.read_status(process.pid, "voluntary_ctxt_switches")
        self.assertIn("on_nested", self.look(process.pid).main.total_ms("idle"))
        self.assertEqual(attaching.read_status(process.pid, "voluntary_ctxt_switches"), before)

    def stop(self, process):
        process.send_signal(signal.SIGSTOP)
        self.assertEqual(os.waitid(os.P_PID, process.pid, os.WSTOPPED).si_status, signal.SIGSTOP)

    def assert_is_stopped_and_can_go_on(self, process, profile):
        self.assertEqual(attaching.read_status(process.pid, "State"), "T")
        self.assertIn("The process is stopped", profile.said)
        process.send_signal(signal.SIGCONT)
        self.end(process)

    def test_a_stopped_process_stays_stopped(self):
        process = self.scene("spin")
        self.stop(process)
        profile = self.look(process.pid)
        self.assertEqual((profile.main.cpu_ms, profile.report["stalls"]["count"]), (0, 0))
        self.assert_is_stopped_and_can_go_on(process, profile)

    def test_so_does_one_that_is_stopped_meanwhile(self):
        process = self.scene("spin")
        recorder = self.attach(process.pid, *FAST)
        for _ in range(20):
            process.send_signal(signal.SIGCONT)
            self.wait_for_samples(process.pid, 5)
            self.stop(process)
        self.assert_is_stopped_and_can_go_on(process, self.finish(recorder))

    def test_suspending_gprofctl_does_not_suspend_it(self):
        process = self.scene("spin")
        recorder = self.attach(process.pid, *FAST)
        for _ in range(20):
            self.wait_for_samples(process.pid, 5)
            recorder.send_signal(signal.SIGTSTP)
            os.waitid(os.P_PID, recorder.pid, os.WSTOPPED)
            self.assertEqual(attaching.read_status(process.pid, "TracerPid"), "0")
            recorder.send_signal(signal.SIGCONT)
        self.finish(recorder)

    def test_its_parent_learns_of_a_death_during_a_stop(self):
        process = self.scene("spin")
        recorder = self.attach(process.pid, *FAST)
        self.wait_for_samples(process.pid, 50)
        process.kill()
        self.assertEqual(process.wait(tap.TIMEOUT), -signal.SIGKILL)
        self.assertGreater(self.finish(recorder, interrupts=False).main.total_ms("running")["on_search"], 0)


class Refusals(attaching.TestCase):
    def refusal(self, pid, gprofctl=(tap.GPROFCTL,), **options):
        message = self.command(*gprofctl, "record", "-p", pid, status=1, **options).stderr
        self.assertEqual(list(self.dir.glob("profile*")), [])
        return message

    def test_without_the_rights(self):
        user = self.unprivileged_gprofctl()
        others = self.scene("nested").pid if os.geteuid() == 0 else 1
        self.assertRegex(self.refusal(others, user), "belongs to another user, root. Run .*sudo")
        (self.dir / "scenes").write_bytes((attaching.BUILT / "scenes").read_bytes())
        (self.dir / "scenes").chmod(0o755)
        self.assertRegex(self.refusal(self.start(*user[:-1], "./scenes", "secret").pid, user), "not dumpable.*sudo")

    def test_under_a_debugger(self):
        process = self.scene("nested")
        tracer = self.spawn("strace", "-qq", "-o", os.devnull, "-p", process.pid)
        tap.wait_until(lambda: attaching.read_status(process.pid, "TracerPid") != "0", "strace")
        self.assertRegex(self.refusal(process.pid), rf"strace \({tracer.pid}\), is attached to it. Detach")

    def test_32_bit(self):
        i386.write_program(self.dir / "small", i386.PAUSE)
        self.assertRegex(self.refusal(self.spawn("./small").pid), "32-bit.*gdb -p")

    def test_no_process(self):
        self.assertIn("no such process", self.refusal(2**31 - 1))
        self.assertIn("one process id", self.gprofctl("record", "-p", "nautilus", status=2).stderr)

    def confined(self, *argv, scope=None, **options):
        """Not every kernel has Yama, so a filter refuses in its place and a file stands for its setting."""
        (self.dir / "scope").write_text(f"{scope or 0}\n")
        seccomp = sandbox.refuse(self, sandbox.PTRACE)
        return self.command("bwrap", "--dev-bind", "/", "/", "--cap-drop", "CAP_SYS_PTRACE", "--seccomp", seccomp,
                            "--tmpfs", "/proc/sys/kernel", "--ro-bind", "scope", "/proc/sys/kernel/yama/ptrace_scope",
                            tap.GPROFCTL, *argv, pass_fds=[seccomp], **options)

    def test_yama_and_sandboxes(self):
        pid = self.scene("nested").pid
        for scope, words in (1, "ptrace_scope is 1.*sysctl"), (3, "is 3.*-- COMMAND"), (None, "sandbox.*-- COMMAND"):
            self.assertRegex(self.confined("record", "-p", pid, scope=scope, status=1).stderr, words)
        self.assertRegex(self.confined("doctor", scope=1, status=None).stdout, "(?s)Attaching: limited.*scope is 1")


tap.main()
