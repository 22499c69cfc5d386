"""Candidates for what some bytes were before one bit of them flipped."""

from collections.abc import Iterator


def one_bit_away(data: bytes) -> Iterator[bytes]:
    for at, byte in enumerate(data):
        for bit in range(8):
            yield data[:at] + bytes([byte ^ 1 << bit]) + data[at + 1 :]
