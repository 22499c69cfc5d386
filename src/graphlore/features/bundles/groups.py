"""The groups of this feature's commands."""

from graphlore.runtime.verb import Group

EXPORT_GROUP = Group(
    "export", "Hand memories over, in a signed bundle or as plain JSON Lines.", "In and out"
)
SIGNER_GROUP = Group(
    "signer", "Manage your signing key, and the keys that you trust.", "In and out"
)
