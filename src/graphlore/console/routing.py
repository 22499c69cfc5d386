"""Dispatch requests to pages: check the session and the form, and turn errors into pages."""

import logging
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import parse_qsl

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from graphlore.console.html import render
from graphlore.console.request import Visit, address_of, within_console
from graphlore.console.sign_in import SESSION_SECONDS, Authenticator, Notice, Session, is_same
from graphlore.errors import Forbidden, GraphloreError, InvalidInput, LogError, TooManyCalls
from graphlore.remote.protocol import MAX_BODY_BYTES, status_of
from graphlore.remote.rate_limit import RateLimiter
from graphlore.runtime.workspace import Workspace

Page = Callable[[Visit], Response]

_SIGN_IN_BYTES = 64 * 1024
_MOST_FIELDS = 50

logger = logging.getLogger(__name__)


class Dispatcher:
    def __init__(
        self, workspace: Workspace, authenticator: Authenticator, rate_limiter: RateLimiter
    ) -> None:
        self._workspace = workspace
        self._authenticator = authenticator
        self._rate_limiter = rate_limiter

    async def serve(self, page: Page, request: Request) -> Response:
        resumed = self._authenticator.resume(request.cookies.get(_cookie_name(request), ""))
        if resumed is None:
            return self._sign_in_page(address_of(request) if request.method == "GET" else "/")
        session, key = resumed
        if key and (seconds := self._rate_limiter.spend(key.sha256)):
            raise TooManyCalls("this key is over its rate limit; wait a moment", seconds)
        form = {}
        if request.method == "POST":
            form = await _read_form(request, MAX_BODY_BYTES)
            if not is_same(form.get("csrf", ""), session.csrf):
                raise Forbidden("this form is from an earlier session; load the page again")
        visit = Visit(request, form, self._workspace, session, key.caller() if key else None)
        notice = session.notice
        response = await run_in_threadpool(_answer, page, visit)
        if session.notice != notice:
            self._authenticator.keep_notice(session)
        return response

    async def enter(self, request: Request) -> Response:
        if session := self._authenticator.by_link(request.query_params.get("code", "")):
            return _signed_in(request, session, "/")
        if self._authenticator.resume(request.cookies.get(_cookie_name(request), "")):
            return RedirectResponse("/", 303)
        return self._sign_in_page("/", "That link has been used, or is from an earlier start.")

    async def sign_in(self, request: Request) -> Response:
        form = await _read_form(request, _SIGN_IN_BYTES)
        back = within_console(form.get("back"))
        if session := self._authenticator.by_key(form.get("key", "")):
            return _signed_in(request, session, back)
        return self._sign_in_page(back, "That key is unknown or revoked.")

    def sign_out(self, visit: Visit) -> Response:
        self._authenticator.end(visit.session)
        response = RedirectResponse("/", 303)
        response.delete_cookie(_cookie_name(visit.request))
        return response

    def _sign_in_page(self, back: str, problem: str | None = None) -> Response:
        needs_key = self._authenticator.needs_key
        return render("sign_in.html", 401, needs_key=needs_key, back=back, problem=problem)


def error_page(request: Request, error: Exception) -> Response:
    """An error page without the menu, since the visitor may not be signed in."""
    status, message = getattr(error, "status_code", 500), None
    if isinstance(error, GraphloreError):
        status, message = status_of(error), str(error)
    if isinstance(error, LogError):  # it names the server's files
        logger.error("%s", error)
        message = "the server cannot read its files; its log says more"
    return render("error.html", status, code=status, message=message)


def _answer(page: Page, visit: Visit) -> Response:
    try:
        return page(visit)
    except GraphloreError as error:
        if "back" in visit.form and not isinstance(error, Forbidden):
            return visit.done(Notice(str(error), "bad"))
        status = status_of(error)
        with suppress(GraphloreError):  # the frame may be the very thing that failed
            return visit.page("error.html", status, code=status, message=str(error))
        return render("error.html", status, code=status, message=str(error))


async def _read_form(request: Request, most_bytes: int) -> dict[str, str]:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most_bytes:
            raise InvalidInput(f"the form is over the limit of {most_bytes >> 10:,} KiB")
    try:
        return dict(parse_qsl(body.decode(), errors="strict", max_num_fields=_MOST_FIELDS))
    except ValueError:
        raise InvalidInput("the form cannot be read; load the page again") from None


def _signed_in(request: Request, session: Session, to: str) -> Response:
    # Behind a proxy that ends TLS, only the browser's Origin tells of it.
    is_secure = request.url.scheme == "https" or request.headers.get("origin", "")[:6] == "https:"
    response = RedirectResponse(to, 303)
    name = _cookie_name(request)
    response.set_cookie(
        name, session.id, SESSION_SECONDS, secure=is_secure, httponly=True, samesite="lax"
    )
    return response


def _cookie_name(request: Request) -> str:
    """The name includes the port, since browsers share cookies between a machine's ports."""
    _, port = request.scope.get("server") or ("", 0)
    return f"graphlore-{port}"
