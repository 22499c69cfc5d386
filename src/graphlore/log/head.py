"""The keyed record of a chain's last event. Without it, a cut-off tail would leave no trace."""

import json
from pathlib import Path

from graphlore.log.event import Tip
from graphlore.log.keys import Keys, read_head
from graphlore.util.files import open_private, sync, write_at

_RECORD_BYTES = 256  # within one sector, so that writing it in place is atomic


class HeadRecord:
    def __init__(self, path: Path, secret: bytes) -> None:
        self.path = path
        self._secret = secret

    def read(self) -> tuple[str, Tip] | None:
        """The log's id and last event, or None if the record is missing or not ours."""
        try:
            record = read_head(self._secret, self.path.read_bytes())
        except FileNotFoundError:
            return None
        return (record[0], Tip(*record[1:])) if record else None

    def write(self, keys: Keys, tip: Tip, *, durably: bool = False) -> None:
        """Overwrite the record. It seldom needs an fsync, since a record that lags is harmless."""
        record = {"log": keys.log_id, "seq": tip.seq, "hash": tip.hash, "mac": keys.head_mac(*tip)}
        with open_private(self.path) as file:
            write_at(file, 0, json.dumps(record).encode().ljust(_RECORD_BYTES - 1) + b"\n")
            file.truncate()
            if durably:
                sync(file)
