"""Where a webhook may lead. An organiser must not reach the server's own network through one."""

import socket
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from django.conf import settings
from django.utils.encoding import iri_to_uri

from contest.domain.errors import Invalid

_PORTS = {"http": 80, "https": 443}
_NAT64 = ip_network("64:ff9b::/96")
_IPV6_UNICAST = ip_network("2000::/3")
# Some or all releases of Python call these global: protocol assignments, tunnels that lead to any
# IPv4 address, documentation, and Azure's link to a machine's host.
_NOT_GLOBAL = [
    ip_network(network)
    for network in (
        "192.0.0.0/24",
        "192.88.99.0/24",
        "2001::/23",
        "2002::/16",
        "3fff::/20",
        "168.63.129.16/32",
    )
]
_PRIVATE = (
    "That host is not on the public internet. "
    "The site’s operator can allow it with BLOTTO_WEBHOOK_HOSTS."
)


@dataclass(frozen=True, repr=False)
class Target:
    """A URL in ASCII parts. ``path`` includes the query."""

    is_secure: bool
    host: str
    port: int
    path: str

    @property
    def is_listed(self) -> bool:
        bracketed = f"[{self.host}]" if ":" in self.host else self.host
        return bool({self.host, bracketed, f"{bracketed}:{self.port}"} & settings.WEBHOOK_HOSTS)


def parse(url: str) -> Target:
    """No refusal quotes the URL, which is a secret."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode()
        port = _PORTS[parts.scheme] if parts.port is None else parts.port
        path = iri_to_uri((parts.path or "/") + (parts.query and f"?{parts.query}"))
        if parts.scheme not in _PORTS or not (host and port and url.isprintable()):
            raise ValueError
        if " " in url + host:
            raise ValueError
    except (KeyError, ValueError):
        raise Invalid("Give one whole address that starts with https://.", "url") from None
    if "@" in parts.netloc:
        raise Invalid("The address cannot have a username or password before its host.", "url")
    return Target(parts.scheme == "https", host, port, path)


def check(url: str) -> None:
    """Refuse what is plainly private. A name can change its address, so it waits for sending."""
    target = parse(url)
    is_private = target.host.rstrip(".").rpartition(".")[2] == "localhost"
    with suppress(ValueError):
        is_private = not is_global(ip_address(target.host))
    if is_private and not target.is_listed:
        raise Invalid(_PRIVATE, "url")


def is_global(ip: IPv4Address | IPv6Address) -> bool:
    if isinstance(ip, IPv6Address):
        if ip.ipv4_mapped or ip in _NAT64:
            return is_global(IPv4Address(ip.packed[-4:]))
        if ip not in _IPV6_UNICAST:
            return False
    return ip.is_global and not ip.is_multicast and not any(ip in net for net in _NOT_GLOBAL)


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def permitted_ips(target: Target) -> list[str]:
    """Connect to these and never to the name, which could resolve differently a second time."""
    ips = resolve(target.host)
    if not target.is_listed and not all(is_global(ip_address(ip)) for ip in ips):
        raise Invalid(_PRIVATE, "url")
    return ips
