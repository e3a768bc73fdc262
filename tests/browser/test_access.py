"""Signing in, other sites, and outside requests, with a real server and a real browser."""

import json
import re
import time
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey
from playwright.sync_api import expect

from pith.server import password
from tests.browser.driving import Server, as_owner, download, settle, visit
from tests.probing import mock_site

SECRET = "correct horse battery"
OPEN_SOCKET = """url => new Promise(done => {
    const socket = new WebSocket(url.replace('http', 'ws') + '/_stcore/stream');
    socket.onopen = () => done(true);
    socket.onerror = () => done(false);
})"""


class OtherSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.reply("<h1>Another site</h1>", "text/html")

    def reply(self, text, kind="application/json"):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())


class Provider(OtherSite):
    """The least of OpenID Connect. Whoever asks is `email`."""

    key = RSAKey.generate_key(2048, {"kid": "1"})
    email = None

    @property
    def issuer(self):
        return f"http://{self.headers['Host']}"

    def do_GET(self):
        url = urlsplit(self.path)
        if url.path == "/authorize":
            asked = {name: value for name, (value,) in parse_qs(url.query).items()}
            answer = urlencode({"code": asked["nonce"], "state": asked["state"]})
            self.send_response(302)
            self.send_header("Location", f"{asked['redirect_uri']}?{answer}")
            self.end_headers()
        elif url.path == "/keys":
            self.reply(json.dumps({"keys": [self.key.as_dict(private=False)]}))
        else:
            routes = {"authorization_endpoint": "authorize", "token_endpoint": "token"}
            routes = {k: f"{self.issuer}/{v}" for k, v in {**routes, "jwks_uri": "keys"}.items()}
            self.reply(json.dumps({"issuer": self.issuer, **routes}))

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        now = int(time.time())
        claims = {"iss": self.issuer, "aud": "pith", "iat": now, "exp": now + 600}
        claims |= {"sub": self.email, "email": self.email, "nonce": form["code"][0]}
        signed = jwt.encode({"alg": "RS256", "kid": "1"}, claims, self.key)
        self.reply(json.dumps({"access_token": "a", "token_type": "Bearer", "id_token": signed}))


@pytest.fixture
def app(explored, home, monkeypatch):
    monkeypatch.setenv("PITH_HOME", str(explored.home))
    yield explored
    password.remove()
    assert explored.probe.outside_requests(explored) == []


def sign_in(page, text):
    page.get_by_label("Password").fill(text)
    page.get_by_role("button", name="Sign in").click()


def expect_page(page, title):
    expect(page.locator("h1").first).to_have_text(title)


def download_address(page):
    with page.expect_download(timeout=60_000) as pending:
        page.get_by_role("button", name="Download CSV").click()
    assert "/download/" in pending.value.url
    return pending.value.url


def test_the_link_lets_its_browser_in_and_neither_another_nor_another_site(app, browser, page):
    page.goto(as_owner(f"{app.url}/export?run=1"))
    expect_page(page, "Export")
    assert page.url == f"{app.url}/export?run=1"
    address = download_address(page)
    for title in ("Settings", "Data"):  # any rerun clears Streamlit's own store
        page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()
        expect_page(page, title)
        settle(page)
    assert page.request.get(address).status == 200
    with browser.new_context() as window:
        stranger = window.new_page()
        stranger.goto(f"{app.url}/export?run=1")
        expect_page(stranger, "Open Pith by its link")
        assert not stranger.evaluate(OPEN_SOCKET, app.url)
        assert window.request.get(address).status == 401
        assert window.request.put(f"{app.url}/_stcore/upload_file/a/b").status == 401

    assert page.evaluate(OPEN_SOCKET, app.url)
    with mock_site(OtherSite) as other:
        page.goto(other)
        assert not page.evaluate(OPEN_SOCKET, app.url)
        for url in (address, app.url):
            with page.expect_response(url + "/" * (url == app.url)) as framed:
                page.set_content(f'<iframe src="{url}"></iframe>')
            assert framed.value.status == 403


def test_a_password_guards_deep_links_downloads_and_open_tabs(app, browser, page):
    password.change(SECRET)
    page.goto(f"{app.url}/export?run=1")
    expect_page(page, "Sign in to Pith")
    assert not page.evaluate(OPEN_SOCKET, app.url)
    sign_in(page, "a wrong guess")
    expect(page.get_by_role("alert")).to_have_text("That is not the password.")
    sign_in(page, SECRET)
    expect_page(page, "Export")
    settle(page)
    address = download_address(page)
    with browser.new_context() as stranger:
        assert stranger.request.get(address).status == 401
    assert page.request.get(address).status == 200

    password.change("the next password")
    with page.expect_response(lambda response: response.status == 401):  # as it reconnects
        page.get_by_test_id("stSidebarNav").get_by_role("link", name="Topics").click()
    expect(page.locator("h1", has_text="Topics")).to_have_count(0)
    page.reload()
    sign_in(page, "the next password")
    page.get_by_role("button", name="Sign out").click()
    expect_page(page, "Sign in to Pith")
    assert page.request.get(address).status == 401


def test_a_provider_signs_in_those_who_are_listed(app, page, tmp_path):
    secrets = tmp_path / "secrets.toml"
    server = Server(app.home, STREAMLIT_SECRETS_FILES=str(secrets))
    with mock_site(Provider) as issuer:
        secrets.write_text(
            f'[auth]\nredirect_uri = "{server.url}/oauth2callback"\ncookie_secret = "{"s" * 32}"\n'
            f'client_id = "pith"\nclient_secret = "x"\nserver_metadata_url = "{issuer}/about"\n'
            '[pith]\nallow = ["@example.com"]\n'
        )
        with server:
            for Provider.email in ("eve@other.example", "ann@example.com"):
                page.goto(f"{server.url}/export?run=1")
                assert not page.evaluate(OPEN_SOCKET, server.url)
                page.get_by_role("button", name="Sign in with your account").click()
                if Provider.email.startswith("eve"):
                    expect(page.get_by_role("alert")).to_contain_text("may not use")
            expect_page(page, "Export")
            settle(page)
            address = download_address(page)
            page.get_by_role("button", name="Sign out").click()
            expect_page(page, "Sign in to Pith")
            assert page.request.get(address).status == 401


def test_neither_the_pages_nor_the_report_ask_for_anything_outside(app, browser, tmp_path):
    asked = []

    def watch(route):
        asked.append(route.request.url)
        route.abort()

    # Without the content policy, which would block such a request before it could be seen.
    with browser.new_context(bypass_csp=True, viewport={"width": 1400, "height": 2000}) as window:
        window.route(re.compile(f"^(?!{re.escape(app.url)}/|file:|data:|blob:)"), watch)
        page = window.new_page()
        page.on("websocket", lambda socket: asked.append(socket.url))
        visit(page, f"{app.url}/export?run=1")
        links = page.get_by_test_id("stSidebarNav").get_by_role("link")
        assert links.count() >= 10
        for link in links.all():
            link.click()
            settle(page)
        links.filter(has_text="Export").click()
        (tmp_path / "report.html").write_bytes(download(page, "Download report"))
        page.goto((tmp_path / "report.html").as_uri(), wait_until="networkidle")
        expect(page.locator("body")).to_contain_text("delivery")
    assert asked == [f"ws://127.0.0.1:{app.port}/_stcore/stream"]
