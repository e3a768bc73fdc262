"""The sign-in page, shown at whatever address was asked for, and what its form leads to."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qs, quote

from jinja2 import Template
from starlette.concurrency import run_in_threadpool
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from pith.services.access import origins, password, provider
from pith.services.access.guesses import Guesses

MOST_FORM_BYTES = 4096
WRONG_GUESS_SECONDS = 0.5  # one guess is checked at a time, so this bounds all visitors together
RETURN_COOKIE = "pith-return"  # the link that was asked for, while the provider has the browser
RETURN_SECONDS = 600

_PAGE = Template(Path(__file__).with_name("sign_in.html").read_text("utf-8"), autoescape=True)


@dataclass(frozen=True)
class Ways:
    """The ways to sign in that are set up. With either, everyone signs in, on loopback too."""

    password: password.Password | None
    provider: provider.Provider | None

    @classmethod
    def current(cls) -> "Ways":
        return cls(password.current(), provider.current())

    def __bool__(self) -> bool:
        return bool(self.password or self.provider)

    def admit(self, request: HTTPConnection) -> bool:
        cookies = request.cookies
        if self.password and self.password.honours(cookies.get(self.password.cookie, "")):
            return True
        return bool(self.provider and self.provider.admits(cookies))


class SignIn:
    def __init__(self) -> None:
        self._guesses = Guesses()
        self._turn = asyncio.Lock()

    def page(self, request: Request, ways: Ways, fault: str = "", status: int = 401) -> Response:
        if not fault and ways.provider and ways.provider.account(request.cookies):
            fault, status = "That account may not use this Pith. Ask whoever runs it.", 403
        names = ways.provider.names if ways.provider else ()
        html = _PAGE.render(has_password=bool(ways.password), providers=names, fault=fault)
        return HTMLResponse(html, status, {"Cache-Control": "no-store"})

    async def submit(self, request: Request, ways: Ways) -> Response:
        form = await _form(request)
        if ways.provider and form.get("provider") in ways.provider.names:
            response = RedirectResponse(ways.provider.start_address(form["provider"]), 303)
            _set_cookie(request, response, RETURN_COOKIE, quote(_asked(request)), RETURN_SECONDS)
            return response
        if ways.password and "password" in form:
            return await self._check(request, ways, ways.password, form["password"])
        return self.page(request, ways)

    async def _check(
        self, request: Request, ways: Ways, right: password.Password, guess: str
    ) -> Response:
        visitor = origins.visitor(request)
        if wait := self._guesses.seconds_to_wait(visitor):
            response = self.page(request, ways, f"Too many tries. Wait {wait} s.", 429)
            response.headers["Retry-After"] = str(wait)
            return response
        self._guesses.count(visitor)
        async with self._turn:
            if not await run_in_threadpool(right.matches, guess):
                await asyncio.sleep(WRONG_GUESS_SECONDS)
                return self.page(request, ways, "That is not the password.")
        self._guesses.forgive(visitor)
        response = RedirectResponse(_asked(request), 303)
        _set_cookie(request, response, right.cookie, right.ticket(), password.TICKET_SECONDS)
        return response


def is_form(request: Request) -> bool:
    """Streamlit itself sends no such form."""
    kind = request.headers.get("content-type", "")
    return request.method == "POST" and kind.startswith("application/x-www-form-urlencoded")


def way_back(link: str) -> Response:
    response = RedirectResponse(_on_this_site(link), 303)
    response.delete_cookie(RETURN_COOKIE)
    return response


def withdrawn_cookies(request: Request) -> list[str]:
    """Headers that take back the tickets of a browser that signs out."""
    tickets = filter(password.COOKIES.fullmatch, request.cookies)
    return [f"{name}=; Max-Age=0; Path=/" for name in tickets]


def _asked(request: Request) -> str:
    query = request.scope["query_string"].decode("latin-1")
    return _on_this_site(quote(request.scope["path"]) + (f"?{query}" if query else ""))


def _on_this_site(link: str) -> str:
    """A browser takes a link that starts with two slashes to another host."""
    return "/" + link.lstrip("/\\")


async def _form(request: Request) -> dict[str, str]:
    body = b""
    async for piece in request.stream():
        body += piece
        if len(body) > MOST_FORM_BYTES:
            return {}
    return {name: values[0] for name, values in parse_qs(body.decode("latin-1")).items()}


def _set_cookie(request: Request, response: Response, name: str, value: str, seconds: int) -> None:
    secure = origins.is_encrypted(request)
    response.set_cookie(name, value, seconds, httponly=True, samesite="lax", secure=secure)
