"""Streamlit's OIDC sign-in. Streamlit talks to the provider; this reads the cookie it leaves.

`st.user` would not do: it exists only inside a page, and downloads are served outside pages.
The modules that do are private to Streamlit, so they are imported only where OIDC is set up.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass

import streamlit as st

from pith.engine.errors import InputError

MIN_SECRET_LENGTH = 16
ROUTES = ("/auth/login", "/oauth2callback")


@dataclass(frozen=True)
class Provider:
    names: tuple[str, ...]  # "default" for the one that stands in [auth] itself
    allow: tuple[str, ...]  # addresses, "@domain", or "*"
    secret: str

    def account(self, cookies: Mapping[str, str]) -> Mapping[str, object] | None:
        """What the provider said of whoever signed in with this browser."""

        from streamlit import auth_util
        from streamlit.web.server.starlette.starlette_app_utils import decode_signed_value
        from streamlit.web.server.starlette.starlette_server_config import USER_COOKIE_NAME

        def piece(name: str) -> bytes | None:
            return decode_signed_value(self.secret, name, cookies.get(name, ""))

        signed = auth_util.get_cookie_with_chunks(piece, USER_COOKIE_NAME)
        claims = json.loads(signed) if signed else {}
        return claims if claims.get("is_logged_in") else None

    def admits(self, cookies: Mapping[str, str]) -> bool:
        account = self.account(cookies)
        if account is None:
            return False
        if "*" in self.allow:
            return True
        if str(account.get("email_verified")).lower() == "false":
            return False
        email = str(account.get("email", "")).lower()
        name, _, domain = email.rpartition("@")
        return bool(name) and (email in self.allow or f"@{domain}" in self.allow)

    def start_address(self, name: str) -> str:
        from streamlit import user_info

        return user_info.generate_login_redirect_url(name)


def current() -> Provider | None:
    if not (auth := st.secrets.load_if_toml_exists() and st.secrets.get("auth")):
        return None
    from streamlit import auth_util
    from streamlit.errors import StreamlitAuthError

    named = [
        name for name, part in auth.items() if isinstance(part, Mapping) and "client_id" in part
    ]
    names = ("default", *named) if "client_id" in auth or not named else tuple(named)
    try:
        for name in names:
            auth_util.validate_auth_credentials(name)
    except StreamlitAuthError as error:
        raise InputError(" ".join(str(error).split())) from error
    if len(str(auth["cookie_secret"])) < MIN_SECRET_LENGTH:
        raise InputError(
            "Whoever guesses cookie_secret in secrets.toml can sign in. "
            f"Make it at least {MIN_SECRET_LENGTH} random characters."
        )
    allow = st.secrets.get("pith", {}).get("allow")
    if not allow or not isinstance(allow, list):
        raise InputError(
            "secrets.toml names a sign-in provider, but not who may enter. Under [pith], add "
            'allow = ["@example.com"], with addresses, @domains, or "*" for all its accounts.'
        )
    return Provider(names, tuple(str(entry).lower() for entry in allow), auth["cookie_secret"])
