"""The guard, given requests as an ASGI server would hand them over."""

import asyncio
import os
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from starlette.datastructures import Headers
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value

from pith.engine.errors import InputError
from pith.server import guard as sign_in
from pith.server import owner, password, provider
from pith.server.guard import Guard, is_loopback
from pith.server.password import FREE_GUESSES, LONGEST_WAIT, Guesses

SECRET = "correct horse bättery"
ROUTES = ["/", "/topics", "/download/a1", "/_stcore/upload_file/a/b", "/static/a.js", "ws"]
OFFICE = {"server": "192.0.2.1", "client": "192.0.2.7", "host": "pith.example:8501"}
FORM = {"method": "POST", "content_type": "application/x-www-form-urlencoded"}


async def behind(scope, receive, send):
    scope["seen"].append(Headers(scope=scope))
    if scope["type"] == "http":
        await send({"type": "http.response.start", "status": 200, "headers": []})


async def exchange(guard, path, *, method="GET", body="", server="127.0.0.1", **headers):
    client, sent = headers.pop("client", "127.0.0.1"), []
    client_port, server_port = headers.pop("ports", (50000, 8501))
    headers = {"host": "127.0.0.1:8501", **headers}
    route, _, query = path.partition("?")
    scope = {
        **({"type": "websocket"} if path == "ws" else {"type": "http", "method": method}),
        "scheme": "http",
        "path": "/_stcore/stream" if path == "ws" else route,
        "query_string": query.encode(),
        "server": server and (server, server_port),
        "client": client and (client, client_port),
        "headers": [(k.replace("_", "-").encode(), v.encode()) for k, v in headers.items()],
        "seen": [],
    }

    async def receive():
        return {"type": "http.request", "body": body.encode()}

    async def send(message):
        sent.append(message)

    await guard(scope, receive, send)
    first = sent[0] if sent else {}
    return SimpleNamespace(
        seen=scope["seen"],
        status=first.get("status"),
        headers=Headers(raw=first.get("headers", [])),
    )


def run(coroutine):
    with ThreadPoolExecutor(1) as thread:  # Playwright may be running a loop in this one
        return thread.submit(asyncio.run, coroutine).result()


def ask(path, **request):
    return run(exchange(Guard(behind), path, **request))


def guess(text, path="/", **request):
    return ask(path, body=urlencode({"password": text}), **FORM, **request)


def ticket(**request):
    return guess(SECRET, **request).headers["set-cookie"].partition(";")[0]


def owners_cookie(token=None, **request):
    answer = ask(f"/?token={token or owner.token()}", **request)
    return answer.headers.get("set-cookie", "").partition(";")[0]


@pytest.mark.parametrize(
    "request_",
    [
        {},
        {"host": "localhost:9000", "origin": "http://localhost:9000"},
        {"host": "[::1]:8501", "server": "::1", "client": "::1"},
        {"server": "::ffff:127.0.0.1", "client": "::ffff:127.0.0.1"},
        {"sec_fetch_site": "same-origin"},
    ],
)
def test_on_this_machine_the_link_lets_the_owner_in_and_nobody_else(request_):
    cookie = owners_cookie(**request_)
    assert all(ask(route, **request_, cookie=cookie).seen for route in ROUTES)
    name, _, value = cookie.partition("=")
    for wrong in ("", f"{name}=", f"{name}={value[:-1]}", f"{name}=ü"):
        answers = [ask(route, **request_, cookie=wrong) for route in [*ROUTES, "/auth/logout"]]
        assert not any(answer.seen for answer in answers)
        assert {answer.status for answer in answers} == {401, None}
    assert ask("/_stcore/health", **request_).seen


@pytest.mark.parametrize(
    ("link", "address", "admits"),
    [
        ("/?token={}", "/", True),
        (
            "/texts?run=3&token={}&order=Best+fit%20first",
            "/texts?run=3&order=Best+fit%20first",
            True,
        ),
        ("//other.example/?%74oken={}", "/other.example/", True),
        ("/topics?token={}0&run=3", "/topics?run=3", False),
        ("/?token=", "/", False),
        ("/?token=%ff%C3%BC", "/", False),
    ],
)
def test_the_token_leaves_the_address_and_the_rest_stays(link, address, admits):
    answer = ask(link.format(owner.token()))
    assert (answer.status, answer.headers["location"], answer.seen) == (303, address, [])
    assert ("set-cookie" in answer.headers) == admits


def test_each_visit_renews_the_owners_cookie():
    cookie = owners_cookie()
    renewed = ask("/topics", cookie=cookie, accept="text/html").headers["set-cookie"].split("; ")
    assert {cookie, f"Max-Age={400 * 24 * 3600}", "HttpOnly", "SameSite=lax"} <= set(renewed)
    assert "set-cookie" not in ask("/topics", accept="text/html").headers


@pytest.mark.parametrize("content", [None, b"", b"\xff"])
def test_a_deleted_or_damaged_token_signs_out_and_is_made_anew(home, content):
    cookie, path = owners_cookie(), home / "token"
    path.unlink() if content is None else path.write_bytes(content)
    assert not ask("ws", cookie=cookie).seen
    assert ask("ws", cookie=owners_cookie()).seen
    assert path.stat().st_mode & 0o777 == 0o600


def test_servers_that_start_at_once_agree_on_the_token():
    with ThreadPoolExecutor(6) as threads:
        assert set(threads.map(lambda _: owner.token(), range(6))) == {owner.token()}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere no other account sees the link")
def test_the_link_for_the_browser_works_once_and_for_no_other_account(monkeypatch):
    once = owner.one_use_token()
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_connection(listener.getsockname()) as others,
        socket.create_connection(listener.getsockname()) as owners,
    ):

        def ports(connection):
            return connection.getsockname()[1], listener.getsockname()[1]

        with monkeypatch.context() as patch:
            if os.geteuid():
                patch.setattr(os, "geteuid", lambda: -1)
            else:
                os.fchown(others.fileno(), 12345, -1)
            assert not owners_cookie(once, ports=ports(others))
        assert not owners_cookie(once, ports=(1, 1))  # of no known account
        assert owners_cookie(once, ports=ports(owners)) == owners_cookie() != ""
        assert not owners_cookie(once, ports=ports(owners))


@pytest.mark.parametrize(
    "request_",
    [
        {"host": "other.example:8501", "origin": "http://other.example:8501"},
        {"host": "127.0.0.1.other.example"},
        {"host": "other.example@127.0.0.1"},
        {"host": "0.0.0.0:8501"},
        {"host": "["},
        {"host": ""},
        {"origin": "https://other.example"},
        {"origin": "http://127.0.0.1:3000"},
        {"origin": "null"},
        {"sec_fetch_site": "cross-site", "sec_fetch_dest": "iframe"},
        {"sec_fetch_site": "same-site", "sec_fetch_dest": "script"},
        OFFICE,
        {"server": "192.0.2.1"},
        {"client": "192.0.2.7"},
        {"server": None, "client": None},
        {"x_forwarded_for": "127.0.0.1"},
        {"x_forwarded_proto": "https"},
        {"forwarded": "for=192.0.2.7"},
        {"x_real_ip": "192.0.2.7"},
    ],
)
def test_without_a_sign_in_nobody_else_gets_in(request_):
    routes = [f"/?token={owner.token()}", *ROUTES]
    answers = [ask(route, **request_, cookie=owners_cookie()) for route in routes]
    assert not any(answer.seen for answer in answers)
    assert {answer.status for answer in answers[:-1]} == {403}


def test_a_link_from_another_site_opens_the_app_but_no_frame_may_hold_it():
    followed = {"sec_fetch_site": "cross-site", "sec_fetch_dest": "document"}
    answer = ask("/topics", **followed, cookie=owners_cookie(**followed))
    assert answer.seen
    assert "frame-ancestors 'self'" in answer.headers["content-security-policy"]


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "", None, "192.0.2.1", "pith.example"])
def test_only_loopback_is_loopback(address):
    assert not is_loopback(address)


def test_with_a_password_everything_is_behind_it(home):
    before = owners_cookie()
    password.change(SECRET)
    assert not owners_cookie()
    assert not ask("/", cookie=before).seen
    cookie = ticket(**OFFICE)
    for place in ({}, OFFICE):
        assert not any(ask(route, **place).seen for route in [*ROUTES, "/oauth2callback"])
        assert all(ask(route, **place, cookie=cookie).seen for route in ROUTES)
    assert not ask("ws", **OFFICE, cookie=cookie, origin="http://other.example").seen
    assert not ask("/media/a/_stcore/health", **OFFICE).seen
    assert not any(
        SECRET.encode() in path.read_bytes() for path in home.iterdir() if path.is_file()
    )


def test_a_ticket_cannot_be_altered_and_ends_with_time_or_a_new_password(monkeypatch):
    password.change(SECRET)
    cookie = ticket()
    name, _, value = cookie.partition("=")
    for altered in (f"9{value}", value[:-1], value.partition(".")[0], "ü.ü", ""):
        assert not ask("/", cookie=f"{name}={altered}").seen
    with monkeypatch.context() as later:
        later.setattr(time, "time", lambda now=time.time(): now + password.TICKET_SECONDS + 1)  # noqa: B008
        assert not ask("/", cookie=cookie).seen
    assert ask("/", cookie=cookie).seen
    password.change("another password")
    assert not ask("/", cookie=cookie).seen


def test_a_damaged_password_file_lets_nobody_in(home):
    password.change(SECRET)
    (home / "password").write_text("")
    assert ask("/").status == 403


def test_a_short_password_is_refused():
    with pytest.raises(InputError, match="too short"):
        password.change("1234")


def test_signing_in_leads_to_the_link_that_was_asked_for(monkeypatch):
    monkeypatch.setenv("PITH_PASSWORD", SECRET)
    assert guess(SECRET, "/topics?run=3").headers["location"] == "/topics?run=3"
    assert guess(SECRET, "//other.example/").headers["location"] == "/other.example/"


def test_behind_a_proxy_the_public_name_counts():
    password.change(SECRET)
    proxy = {"x_forwarded_host": "pith.example", "x_forwarded_proto": "https"}
    proxy["origin"] = "https://pith.example"
    cookie = guess(SECRET, **proxy).headers["set-cookie"]
    assert {"Secure", "HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert not ask("ws", **proxy).seen
    (headers,) = ask("ws", **proxy, cookie=cookie.partition(";")[0]).seen
    assert headers["host"] == "pith.example"


def test_guesses_sent_at_once_are_slowed_too(monkeypatch):
    monkeypatch.setattr(sign_in, "WRONG_GUESS_SECONDS", 0)
    password.change(SECRET)

    async def statuses():
        guard = Guard(behind)
        texts = [*[("192.0.2.7", "wrong")] * 9, ("192.0.2.7", SECRET), ("192.0.2.8", SECRET)]
        asked = (
            exchange(guard, "/", body=urlencode({"password": text}), client=client, **FORM)
            for client, text in texts
        )
        return [answer.status for answer in await asyncio.gather(*asked)]

    assert run(statuses()) == [*[401] * FREE_GUESSES, *[429] * (10 - FREE_GUESSES), 303]


def test_the_wait_doubles_up_to_a_limit():
    now, waits = 0, []
    guesses = Guesses(lambda: now)
    for _ in range(12):
        guesses.count("visitor")
        waits.append(guesses.seconds_to_wait("visitor"))
        now += waits[-1]
        assert guesses.seconds_to_wait("visitor") == 0
    assert waits == [0, 0, 2, 4, 8, 16, 32, 64, 128, 256, LONGEST_WAIT, LONGEST_WAIT]


@pytest.mark.parametrize(
    ("claims", "admitted"),
    [
        ('"email": "Ann@Example.com"', True),
        ('"email": "guest@other.example", "email_verified": true', True),
        ('"email": "ann@example.com", "email_verified": false', False),
        ('"email": "ann@not-example.com"', False),
        ('"email": "ann@example.com@other.example"', False),
        ('"email": "@example.com"', False),
        ('"name": "Ann"', False),
    ],
)
def test_only_listed_accounts_of_a_provider_are_admitted(claims, admitted):
    def cookies(secret):
        account = f'{{"is_logged_in": true, {claims}}}'
        return {"_streamlit_user": create_signed_value(secret, "_streamlit_user", account).decode()}

    ours = provider.Provider(("default",), ("@example.com", "guest@other.example"), "s" * 32)
    assert ours.admits(cookies(ours.secret)) == admitted
    assert not ours.admits(cookies("t" * 32))
