"""The ASGI middleware in front of everything: pages, the WebSocket, downloads and uploads."""

from urllib.parse import unquote

import streamlit as st
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pith.engine.errors import InputError
from pith.services.access import origins, provider, sign_in
from pith.services.access.sign_in import SignIn, Ways

NO_SIGN_IN = (
    "Without a sign-in, Pith serves only its own machine, as localhost. To share it, set a "
    "password with `pith password`, or set up OIDC as docs/team.md describes."
)
ANOTHER_SITE = (
    "This request came from another site, so Pith refused it. If Pith is behind a proxy, have "
    "that pass on the Host header, port included."
)
RELOAD = "You are not signed in. Reload the page to sign in."
HEALTH, SIGN_OUT = "/_stcore/health", "/auth/logout"
POLICY_VIOLATION = 1008  # a WebSocket's closing code
_HEADERS = {
    # Streamlit and Plotly need inline styles and eval. What matters is that no other host is named.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"
    ),
    "Referrer-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._sign_in = SignIn()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            request = Request(scope, receive)
            answer = await self._instead_of_the_app(request) or self._app
            await answer(scope, receive, _with_headers(request, send))
        elif scope["type"] == "websocket":
            await self._websocket(HTTPConnection(scope), receive, send)
        else:
            await self._app(scope, receive, send)

    async def _instead_of_the_app(self, request: Request) -> Response | None:
        try:
            ways = _ways_in(request)
        except InputError as error:
            return PlainTextResponse(str(error), 403)
        route = _route(request)
        if not ways or route in (HEALTH, SIGN_OUT) or (ways.provider and route in provider.ROUTES):
            return None
        if sign_in.is_form(request):
            return await self._sign_in.submit(request, ways)
        if not ways.admit(request):
            is_page = "text/html" in request.headers.get("accept", "")
            return self._sign_in.page(request, ways) if is_page else PlainTextResponse(RELOAD, 401)
        if route in ("", "/") and (link := request.cookies.get(sign_in.RETURN_COOKIE)):
            return sign_in.way_back(unquote(link))
        return None

    async def _websocket(self, request: HTTPConnection, receive: Receive, send: Send) -> None:
        """Checked at every message: a tab that is open must not outlast a change of password."""

        async def guarded() -> Message:
            message = await receive()
            if message["type"] != "websocket.receive" or _may_talk(request):
                return message
            await send({"type": "websocket.close", "code": POLICY_VIOLATION})
            return {"type": "websocket.disconnect", "code": POLICY_VIOLATION}

        if not _may_talk(request):
            await send({"type": "websocket.close", "code": POLICY_VIOLATION})
            return
        # If Host and Origin differ at all, Streamlit asks an outside service for this machine's IP.
        scope = dict(request.scope)
        if origin := request.headers.get("origin"):
            MutableHeaders(scope=scope)["host"] = origin.partition("://")[2]
        await self._app(scope, guarded, send)


def _ways_in(request: HTTPConnection) -> Ways:
    """The ways to sign in, none if there is no need. Raises if signing in would not help."""
    ways = Ways.current()
    if not ways and not origins.is_from_this_machine(request):
        raise InputError(NO_SIGN_IN)
    if origins.is_from_another_site(request):
        raise InputError(ANOTHER_SITE)
    return ways


def _may_talk(request: HTTPConnection) -> bool:
    try:
        ways = _ways_in(request)
    except InputError:
        return False
    return not ways or ways.admit(request)


def _route(request: Request) -> str:
    base = st.get_option("server.baseUrlPath").strip("/")
    path: str = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    return path.removeprefix(f"/{base}") if base else path


def _with_headers(request: Request, send: Send) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers, route = MutableHeaders(scope=message), _route(request)
            headers.update(_HEADERS)
            if route.startswith("/media/"):
                headers["Cache-Control"] = "no-store"
            if route == SIGN_OUT:
                for cookie in sign_in.withdrawn_cookies(request):
                    headers.append("Set-Cookie", cookie)
        await send(message)

    return sending
