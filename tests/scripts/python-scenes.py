"""Plays the scene that its argument names. GLib is called through ctypes, so that any interpreter will do."""

import asyncio
import ctypes
import gc
import os
import signal
import sys
import threading
import time

SOURCE_FUNCTION = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p)
N_DRIVERS = 3


def run_in_main_loop(*callbacks):
    glib = ctypes.CDLL("libglib-2.0.so.0")
    for callback in (lambda data: 0, *callbacks, lambda data: 0):
        function = SOURCE_FUNCTION(callback)
        source = glib.g_timeout_add(20, function, None)
        while glib.g_main_context_find_source_by_id(None, source):
            glib.g_main_context_iteration(None, True)


def compute(seconds):
    end = time.thread_time() + seconds
    while time.thread_time() < end:
        sum(range(2000))


def doze():
    time.sleep(0.3)  # sleeps here


def on_compute(data):
    compute(0.3)
    return 0


def on_doze(data):
    doze()
    return 0


def stalls():
    run_in_main_loop(on_compute, on_doze)


def attach():
    import gi

    gi.require_version("Gprof", "1")
    from gi.repository import Gio, GLib, Gprof

    Gprof.attach(None)
    profiler = Gprof.Profiler.get_default()
    profiler.start()
    compute(0.2)
    Gprof.mark_with_stack("scene", "here")
    loop = GLib.MainLoop()
    Gprof.gather_async(profiler, None, Gio.File.new_for_path("attached.json"), None, None, lambda *result: loop.quit())
    loop.run()


def sixty():
    compute(0.006)


def thirty():
    compute(0.003)


def ten():
    compute(0.001)


def shares():
    """The turns vary, so that they are never in step with the kernel's tick."""
    spent = {sixty: 0, thirty: 0, ten: 0}
    for turn in range(250):
        for function in spent:
            start = time.thread_time()
            function()
            spent[function] += time.thread_time() - start
        compute(turn * 7 % 11 / 10000)
    for function, seconds in spent.items():
        print(function.__name__, seconds * 1000)


def compare(first, second):
    compute(0.1)
    time.sleep(0.1)
    return 0


def sort():
    function = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)(compare)
    ctypes.CDLL(None).qsort_r((ctypes.c_int * 2)(), 2, 4, function, None)


class Größe:
    def 测量(self):
        compute(0.1)


def descend(depth):
    return descend(depth - 1) if depth else compute(0.1)


def oddities():
    Größe().测量()
    exec(compile("compute(0.1)", "/🐍/" + "x" * 2000, "exec"))
    sys.setrecursionlimit(2000)
    descend(1500)


def measure_handler_stack():
    """Prints how much more of an alternate stack the ticks use than a handler that needs none."""
    libc, size, on_stack = ctypes.CDLL(None), 1 << 16, 0x08000000
    stack = ctypes.create_string_buffer(b"\xa5" * size, size)
    action = (ctypes.c_size_t * 19)(ctypes.cast(libc.getpid, ctypes.c_void_p).value, *[-1] * 16, on_stack)
    libc.sigaction(signal.SIGUSR1, action, None)

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGURG])
    libc.sigaltstack((ctypes.c_size_t * 3)(ctypes.addressof(stack), 0, size), None)
    signal.raise_signal(signal.SIGUSR1)
    kernels = len(stack.raw.lstrip(b"\xa5"))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGURG])
    churn(0.3)
    libc.sigaltstack((ctypes.c_size_t * 3)(0, 2, 0), None)
    print("bytes", len(stack.raw.lstrip(b"\xa5")) - kernels)


def many_names():
    for index in range(600):
        exec(compile("compute(0.005)", f"/{index}/" + "x" * 1000, "exec"))


def hog():
    # A call through PyDLL keeps the GIL.
    ctypes.PyDLL(None).usleep(400000)


def on_contend(data):
    time.sleep(0.15)
    thread = threading.Thread(target=hog)
    thread.start()
    # A join would not ask for the GIL until the thread is over.
    while thread.is_alive():
        time.sleep(0.01)
    print("holder", thread.native_id)
    return 0


def on_collect(data):
    end = time.thread_time() + 0.3
    while time.thread_time() < end:
        gc.collect()
    return 0


def causes():
    heap = [[index] for index in range(300000)]
    run_in_main_loop(on_collect, on_contend)
    return heap


class Lingerer:
    def __del__(self):
        self.has_begun.set()
        self.may_end.wait()


def collect_beside():
    """Another thread is in the middle of a collection all the while that this one computes."""
    gc.disable()
    garbage = Lingerer()
    garbage.cycle = garbage
    has_begun, may_end = garbage.has_begun, garbage.may_end = threading.Event(), threading.Event()
    del garbage
    threading.Thread(target=gc.collect).start()
    has_begun.wait()
    compute(0.2)
    may_end.set()


def leaf():
    return sum(range(20))


def generator():
    for _ in range(20):
        yield leaf()


def delegate():
    yield from generator()


def use_generators():
    return sum(delegate()) + sum(map(mapped, range(20)))


def mapped(value):
    return leaf()


def thrower(depth):
    if depth == 0:
        raise ValueError
    thrower(depth - 1)


def use_exceptions():
    try:
        thrower(10)
    except ValueError:
        leaf()


class Thing:
    def __init__(self):
        self.cycle = self
        leaf()


def use_objects():
    for _ in range(20):
        Thing()


async def awaited():
    await asyncio.sleep(0)
    leaf()


async def task():
    for _ in range(20):
        await awaited()


def use_asyncio():
    asyncio.run(task())


def drive_0(namespace):
    namespace.pop("made")()


def drive_1(namespace):
    namespace.pop("made")()


def drive_2(namespace):
    namespace.pop("made")()


def use_exec(index):
    """The number in the function's name and file says which driver calls it. Each takes the last one's address."""
    namespace = {"leaf": leaf}
    text = "\n" * (index % N_DRIVERS) + f"def made_{index}():\n  for _ in range(200): leaf()\n"
    exec(compile(text, f"made-{index}", "exec"), namespace)
    namespace["made"] = namespace.pop(f"made_{index}")
    (drive_0, drive_1, drive_2)[index % N_DRIVERS](namespace)


def churn(seconds):
    end, index = time.thread_time() + seconds, 100
    while time.thread_time() < end:
        index = 100 + (index + 1) % 300
        use_exec(index)
        for _ in range(5):
            use_generators()
            use_exceptions()
            use_objects()
        if index % 10 == 0:
            use_asyncio()


def stress():
    sys.setswitchinterval(0.0005)
    for _ in range(3):
        threads = [threading.Thread(target=churn, args=[0.15]) for _ in range(3)]
        for thread in threads:
            thread.start()
        churn(0.15)
        for thread in threads:
            thread.join()
        if (child := os.fork()) == 0:
            churn(0.15)
            os._exit(0)
        assert os.waitpid(child, 0)[1] == 0
    sys.setprofile(lambda *event: None)
    churn(0.2)
    sys.setprofile(None)


globals()[sys.argv[1]]()
