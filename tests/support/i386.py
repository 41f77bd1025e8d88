"""Writes 32-bit programs, for which there is no compiler here."""

import struct

EXIT_WITH_5 = bytes.fromhex("b801000000 bb05000000 cd80")
PAUSE = bytes.fromhex("b81d000000 cd80")


def write_program(path, code):
    base = 0x8048000
    header = struct.pack("<4s3B9x2H5I6H", b"\x7fELF", 1, 1, 1, 2, 3, 1, base + 84, 52, 0, 0, 52, 32, 1, 0, 0, 0)
    path.write_bytes(header + struct.pack("<8I", 1, 0, base, base, 84 + len(code), 84 + len(code), 5, 4096) + code)
    path.chmod(0o755)
