"""What this package adds to each list of the catalog."""

from typing import Any

from graphlore.features.audit.history import diff, log
from graphlore.features.audit.replay import replay
from graphlore.features.audit.report import audit
from graphlore.features.bundles.foreign import foreign_ids
from graphlore.features.bundles.grants import export_destroy, export_grant, export_revoke
from graphlore.features.bundles.pages import export_page
from graphlore.features.bundles.reader import import_exports
from graphlore.features.bundles.signers.verbs import (
    signer_list,
    signer_pin,
    signer_rotate,
    signer_show,
    signer_unpin,
)
from graphlore.features.bundles.verbs import (
    export_create,
    export_disclose,
    export_list,
    export_verify,
)
from graphlore.features.erasure.verbs import erase_beside_the_agent
from graphlore.features.skills.hooks import SKILL_GATE
from graphlore.features.skills.verbs import (
    SKILLS,
    skill_admit,
    skill_allow,
    skill_check,
    skill_list,
)
from graphlore.features.timestamps.heads import LOG_ANCHORS, anchor_head, anchor_keep, check_anchors
from graphlore.features.timestamps.verbs import anchor
from graphlore.runtime.verb import Step, Verb

VERBS: list[Verb[Any]] = [
    *(replay, audit, log, diff),
    *(export_create, export_verify, export_list, export_disclose),
    *(export_grant, export_revoke, export_destroy),
    *(signer_show, signer_pin, signer_unpin, signer_list, signer_rotate),
    anchor,
    *(skill_admit, skill_allow, skill_check, skill_list),
]
SERVICES: list[Verb[Any]] = [export_page, foreign_ids, anchor_head, anchor_keep]
GROUPS = {
    "export": "Hand memories over, in a signed bundle or as plain JSON Lines.",
    "signer": "Manage your signing key, and the keys that you trust.",
    "skill": "Scan a skill, and notice when it changes.",
}
FEATURES = [LOG_ANCHORS, SKILLS]
STEPS: list[Step] = [import_exports, check_anchors, erase_beside_the_agent]
HOOK_STEPS = [SKILL_GATE]
