"""What the admin feature adds to Graphlore."""

from graphlore.features.admin.cypher import cypher
from graphlore.features.admin.doctor import doctor
from graphlore.features.admin.re_embed import re_embed
from graphlore.features.admin.rebuild import rebuild
from graphlore.features.admin.related_projects import check_related_projects, name_related_projects
from graphlore.features.admin.status import status
from graphlore.features.admin.usage import usage
from graphlore.features.admin.verify import verify
from graphlore.features.admin.whoami import whoami
from graphlore.features.memory.brief import brief
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="admin",
    requires=["memory"],
    verbs=[doctor, status, usage, whoami, verify, rebuild, re_embed, cypher],
    extends={brief: Extension("agent", around=name_related_projects)},
    checks={"projects": check_related_projects},
)
