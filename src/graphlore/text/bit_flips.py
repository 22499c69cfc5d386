"""List the byte strings that differ from a given one by a single bit, to repair damage."""

from collections.abc import Iterator


def one_bit_away(data: bytes) -> Iterator[bytes]:
    for at, byte in enumerate(data):
        for bit in range(8):
            yield data[:at] + bytes([byte ^ 1 << bit]) + data[at + 1 :]
