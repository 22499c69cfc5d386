"""A signed-in request, with the helpers that pages use to call verbs and to respond."""

import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from graphlore.console.html import render
from graphlore.console.menu import MENU
from graphlore.console.sign_in import Notice, Session
from graphlore.errors import GraphloreError, NotFound
from graphlore.remote.caller import BY_CONSOLE, FROM_CONSOLE, Caller
from graphlore.remote.protocol import NOT_FOR_AGENTS
from graphlore.reply import Reply
from graphlore.runtime.checkouts import last_checkout
from graphlore.runtime.verb import Verb
from graphlore.runtime.workspace import Workspace

_ENCLOSED = NOT_FOR_AGENTS | {FROM_CONSOLE: True}


@dataclass
class Visit:
    request: Request
    form: Mapping[str, str]
    workspace: Workspace
    session: Session
    caller: Caller | None  # None for this machine's user, who calls as a command would
    notice: Notice | None = None  # that `done` gave

    @property
    def is_local(self) -> bool:
        return self.caller is None

    @cached_property
    def me(self) -> dict[str, Any]:
        return self.verb("whoami").call(self.workspace, {}, caller=self.caller).data

    @cached_property
    def project(self) -> str:
        """The project asked for. It must exist, since a writer's first call would create it."""
        name = self.parameter("project") or self.me["project"]
        if name not in self.me["projects"]:
            raise NotFound(f"there is no project {name!r} that you may read")
        return str(name)

    @cached_property
    def _beside_the_code(self) -> Workspace:
        """Another local project is seen from its own checkout, as its agents see it."""
        workspace = self.workspace
        # With a team server, a mere look would send it that checkout's history.
        if not self.is_local or workspace.server or self.project == self.me["project"]:
            return workspace
        checkout = last_checkout(workspace.settings.home, self.project)
        return workspace.working_in(checkout.root, self.project) if checkout else workspace

    def parameter(self, name: str) -> str | None:
        """A parameter of the path or the query. None if it is missing or blank."""
        given = self.request.path_params.get(name) or self.request.query_params.get(name, "")
        return given.strip() or None

    def field(self, name: str) -> str | None:
        """A field of the form. A browser sends each line's end as CRLF."""
        return self.form.get(name, "").replace("\r\n", "\n").strip() or None

    def has_verb(self, name: str) -> bool:
        """False if the feature that provides it was taken out of the catalog."""
        return name in self.workspace.catalog.all_verbs

    def verb(self, name: str) -> Verb[Any]:
        if not self.has_verb(name):
            raise NotFound(f"this page needs `{name}`, which this installation does not have")
        return self.workspace.catalog.all_verbs[name]

    def reply(self, verb: str, /, **arguments: Any) -> Reply:
        return self._call(verb, arguments, _ENCLOSED)

    def ask(self, verb: str, /, **arguments: Any) -> dict[str, Any]:
        return self.reply(verb, **arguments).data

    def write(self, verb: str, /, **arguments: Any) -> dict[str, Any]:
        """Make a change in the person's own name: their key's, or else `console`."""
        if self.me["user"] is None:
            with suppress(NotFound):  # a private memory is found only under its agent's name
                return self._call(verb, arguments, _ENCLOSED | {BY_CONSOLE: True}).data
        return self.ask(verb, **arguments)

    def url(self, path: str, **query: object) -> str:
        """A link that keeps the project in the address, so that two tabs can show two projects."""
        given = {"project": self.parameter("project")} | query
        encoded = urlencode({name: value for name, value in given.items() if value})
        return f"{path}?{encoded}" if encoded else path

    def page(self, template: str, status: int = 200, /, **values: Any) -> Response:
        notice, self.session.notice = self.session.notice, None
        frame = {
            "me": self.me,
            "project": self.project,
            "may_write": self.me["right"] != "read",
            "is_local": self.is_local,
            "menu": [entry for entry in MENU if self.has_verb(entry.verb)],
            "has_verb": self.has_verb,
            "waiting": self._waiting(),
            "csrf": self.session.csrf,
            "once": secrets.token_urlsafe(),
            "notice": notice,
            "url": self.url,
            "here": address_of(self.request),
        }
        return render(template, status, **frame | values)

    def done(self, notice: str | Notice, to: str | None = None) -> Response:
        """Redirect after a change, by default to the page that had the form, and show a notice."""
        self.notice = self.session.notice = Notice(notice) if isinstance(notice, str) else notice
        return RedirectResponse(to or within_console(self.form.get("back")), 303)

    def _call(self, verb: str, arguments: dict[str, Any], enclosed: dict[str, bool]) -> Reply:
        given = {"project": self.project, "format": "json"} | arguments
        workspace = self._beside_the_code
        return self.verb(verb).call(workspace, given, caller=self.caller, enclosed=enclosed)

    def _waiting(self) -> int:
        try:
            counts = self.ask("inbox", limit=0)["counts"]
        except GraphloreError:  # there is no inbox, or the page itself says what is wrong
            return 0
        return int(counts["pending"] + counts["accepted"])


def address_of(request: Request) -> str:
    query = request.scope["query_string"].decode("latin-1")
    return str(request.scope["raw_path"].decode("latin-1")) + (f"?{query}" if query else "")


def within_console(address: str | None) -> str:
    """The address if it is one of the console's own, or else `/`.

    A browser reads `//host` and `/\\host` as another site, and skips control characters.
    """
    if address and address[0] == "/" and address[1:2] not in ("/", "\\") and address.isprintable():
        return address
    return "/"
