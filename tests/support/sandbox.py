"""Refuses perf or ptrace to a program, as Flatpak and container runtimes do."""

import errno
import os
import platform
import struct

_PERF_EVENT_OPEN = {"x86_64": 298, "aarch64": 241}[platform.machine()]
PTRACE = {"x86_64": 101, "aarch64": 117}[platform.machine()]
_LOAD_NUMBER, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x15, 0x06
_FAIL, _ALLOW = 0x00050000, 0x7FFF0000


def refuse(case, call=_PERF_EVENT_OPEN):
    """Returns a descriptor for one use of bwrap's --seccomp."""
    program = [
        (_LOAD_NUMBER, 0, 0, 0),
        (_JUMP_IF_EQUAL, 0, 1, call),
        (_RETURN, 0, 0, _FAIL | errno.EPERM),
        (_RETURN, 0, 0, _ALLOW),
    ]
    descriptor = os.memfd_create("filter")
    case.addCleanup(os.close, descriptor)
    os.pwrite(descriptor, b"".join(struct.pack("HBBI", *step) for step in program), 0)
    return descriptor
