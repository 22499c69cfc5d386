"""Masking secrets before they are written anywhere. Only the value goes; masking twice is safe."""

from graphlore.features.privacy.masking.redact import (
    MASK,
    is_masked,
    redact,
    redact_json,
    redact_keeping_lines,
    redact_name,
)

__all__ = ["MASK", "is_masked", "redact", "redact_json", "redact_keeping_lines", "redact_name"]
