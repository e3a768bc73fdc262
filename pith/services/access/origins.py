"""Where a request came from, as far as its socket and its headers tell."""

from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection

_PROXY_HEADERS = ("forwarded", "via", "x-real-ip", "cf-connecting-ip")


def is_loopback(host: str | None) -> bool:
    try:
        address = ip_address(host or "")
    except ValueError:
        return (host or "").lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def is_from_this_machine(request: HTTPConnection) -> bool:
    """Both ends of the socket are loopback, no proxy shows, and the browser asked for loopback.

    The last matters because another site can point its own name at 127.0.0.1.
    """
    ends = [request.scope.get("server"), request.scope.get("client")]
    proxied = any(h in _PROXY_HEADERS or h.startswith("x-forwarded-") for h in request.headers)
    return (
        all(end and is_loopback(end[0]) for end in ends)
        and not proxied
        and is_loopback(_host_name(request.headers.get("host", "")))
    )


def public_host(request: HTTPConnection) -> str:
    """The host and port in the browser's address bar. No page can set either header."""
    named = request.headers.get("x-forwarded-host") or request.headers.get("host", "")
    return named.partition(",")[0].strip()


def is_from_another_site(request: HTTPConnection) -> bool:
    """Whether another site's page made this request. Following its link to Pith is allowed."""
    origin = request.headers.get("origin")
    if origin is not None:
        return origin.partition("://")[2].lower() != public_host(request).lower()
    followed_link = (
        request.headers.get("sec-fetch-dest") == "document" and request.scope.get("method") == "GET"
    )
    own = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
    return not own and not followed_link


def is_encrypted(request: HTTPConnection) -> bool:
    return "https" in (request.scope["scheme"], request.headers.get("x-forwarded-proto"))


def visitor(request: HTTPConnection) -> str:
    """Whom to hold a wrong guess against. One IPv6 user has a whole /64 of addresses."""
    host = request.client.host if request.client else ""
    try:
        address = ip_address(host)
    except ValueError:
        return host
    address = getattr(address, "ipv4_mapped", None) or address
    return str(ip_network((address, 64), strict=False) if address.version == 6 else address)


def _host_name(host: str) -> str | None:
    try:
        return None if "@" in host else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
