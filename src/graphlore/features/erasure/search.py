"""A request to forget, and what has been found for it so far."""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from graphlore.features.erasure.mentions import Mention
from graphlore.features.erasure.plan import Plan
from graphlore.features.erasure.request import Forget
from graphlore.runtime.call import Call
from graphlore.settings import Settings


class Kept(Enum):
    """Why something that matches, or may match, is not erased. The receipt uses these words."""

    VERSION = "other versions, which `--all-versions` erases"
    OTHERS = "what other users wrote, which only an admin key erases"
    HIDDEN = "what has it inside a longer word, respelled or in Base64; `forget ID` erases each"
    HIDDEN_IN_FILE = "files in the home that have it inside a longer word, respelled or in Base64"
    NOT_ERASABLE = "records that are never erased, of these types"
    AS_KIND = "memories whose kind has this name; `forget ID` erases each"
    AS_AGENT = "the headers of events, which name their agent"
    DAMAGED = "damaged lines that may hold it; run `verify --repair`, then this again"
    OTHER_PROJECT = "other projects that name it; run this again with `--project`"


@dataclass
class Search:
    call: Call
    asked: Forget
    # Ids that are being erased in another log. Their copies here go too.
    elsewhere: Plan = field(default_factory=Plan)
    copies_only: bool = False  # the request itself is for another project
    plan: Plan = field(default_factory=Plan)
    kept: defaultdict[Kept, set[str]] = field(default_factory=lambda: defaultdict(set))
    is_partial: bool = False  # something was not searched, since the caller may not see it

    @property
    def settings(self) -> Settings:
        return self.call.workspace.settings

    @property
    def name(self) -> str:
        return self.call.project_name or self.call.workspace.default_project

    @property
    def has_log(self) -> bool:
        """Whether this home has the project. A team server's client usually does not."""
        return self.call.workspace.has_project(self.name)

    @cached_property
    def mention(self) -> Mention | None:
        return Mention(self.asked.entity) if self.asked.entity and not self.copies_only else None

    @property
    def session(self) -> str | None:
        return None if self.copies_only else self.asked.session

    @property
    def ids(self) -> set[str]:
        """The ids of the events to erase, including any that no index knows."""
        named = {self.asked.id} if self.asked.id else set()
        return named | self.plan.events | self.plan.tool_calls | self.elsewhere.events

    def keep(self, why: Kept, *names: str) -> None:
        self.kept[why].update(names)

    def still_kept(self) -> dict[Kept, list[str]]:
        """What matches and stays, leaving out anything that is erased for another reason."""
        going = self.plan.events | self.plan.tool_calls | self.plan.outputs | self.plan.files
        return {why: names for why in Kept if (names := sorted(self.kept[why] - going))}
