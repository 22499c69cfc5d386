"""Bundles: the `export` and `signer` commands, and importing what they write."""

from graphlore.features.bundles.extensions import import_exports
from graphlore.features.bundles.foreign import foreign_ids
from graphlore.features.bundles.grants import export_destroy, export_grant, export_revoke
from graphlore.features.bundles.pages import export_page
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
from graphlore.features.importer.verbs import import_
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="bundles",
    requires=["importer", "memory", "sync"],
    verbs=[
        export_create,
        export_verify,
        export_list,
        export_disclose,
        export_grant,
        export_revoke,
        export_destroy,
        signer_show,
        signer_pin,
        signer_unpin,
        signer_list,
        signer_rotate,
        export_page,
        foreign_ids,
    ],
    extends={import_: Extension("agent", around=import_exports)},
)
