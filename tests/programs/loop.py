"""Computes on a thread and in a main loop's callbacks, takes a signal, and then stalls in its last turn."""

import os
import signal
import threading
import time

from gi.repository import GLib

loop = GLib.MainLoop()


def stall():
    time.sleep(0.2)
    loop.quit()


def report(total):
    end = time.thread_time() + 0.06
    while time.thread_time() < end:
        sum(range(100000))
    print(total)
    os.kill(os.getpid(), signal.SIGUSR1)


GLib.unix_signal_add(GLib.PRIORITY_DEFAULT, signal.SIGUSR1, lambda: GLib.timeout_add(50, stall) and False)
threading.Thread(target=lambda: GLib.timeout_add(100, report, sum(i * i for i in range(500000)))).start()
loop.run()
