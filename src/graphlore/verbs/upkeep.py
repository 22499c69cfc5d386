"""Where release 0.1 had these. They stay importable from here."""

from graphlore.verbs.rebuild import finish_indexing, rebuild
from graphlore.verbs.status import status
from graphlore.verbs.verify import Verify, verify

__all__ = ["Verify", "finish_indexing", "rebuild", "status", "verify"]
