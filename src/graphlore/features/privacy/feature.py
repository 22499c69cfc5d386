"""What the privacy feature adds to Graphlore."""

from graphlore.features.admin.status import status
from graphlore.features.memory.correct import correct
from graphlore.features.memory.link import link
from graphlore.features.memory.remember import remember
from graphlore.features.privacy.checks import check_secrets
from graphlore.features.privacy.extensions import is_masked_write, mask_secrets
from graphlore.features.privacy.kept import kept
from graphlore.features.privacy.pause import MENTIONS_PAUSE, REFUSED_WHILE_PAUSED, pause, resume
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="privacy",
    requires=["admin", "memory"],
    verbs=[kept, pause, resume],
    extends={
        (remember, link, correct): REFUSED_WHILE_PAUSED,
        (status, kept): MENTIONS_PAUSE,
        is_masked_write: Extension("both", around=mask_secrets),
    },
    checks={"secrets": check_secrets},
)
