"""The keyed record of a chain's last event. Without it, a cut-off tail would leave no trace."""

import hmac
import json
from pathlib import Path

from graphlore.files import open_private, sync, write_at
from graphlore.log.event import Tip
from graphlore.log.keys import Keys

_RECORD_BYTES = 256  # within one sector, so that writing it in place is atomic


class HeadRecord:
    def __init__(self, path: Path, secret: bytes) -> None:
        self.path = path
        self._secret = secret

    def read(self) -> tuple[str, Tip] | None:
        """The log's id and last event, or None if the record is missing or not ours."""
        try:
            record = json.loads(self.path.read_bytes())
            log_id, tip = record["log"], Tip(record["seq"], record["hash"])
            genuine = hmac.compare_digest(Keys(self._secret, log_id).head_mac(*tip), record["mac"])
        except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
            return None
        return (log_id, tip) if genuine else None

    def write(self, keys: Keys, tip: Tip, *, durably: bool = False) -> None:
        """It follows the log's fsync and needs none itself: a record that lags is harmless."""
        record = {"log": keys.log_id, "seq": tip.seq, "hash": tip.hash, "mac": keys.head_mac(*tip)}
        with open_private(self.path) as file:
            write_at(file, 0, json.dumps(record).encode().ljust(_RECORD_BYTES - 1) + b"\n")
            file.truncate()
            if durably:
                sync(file)
