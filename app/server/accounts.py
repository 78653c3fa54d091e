"""Which account of this machine is at the other end of a connection, by Linux's socket tables."""

import ipaddress
import os
import sys
from pathlib import Path
from typing import Any

from cheroot import wsgi
from flask import request

_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_ACCOUNT = "meltscope.account"
_WORD_BYTES = 4

Endpoint = tuple[Any, ...]  # As sockets give it: the host, the port and perhaps more.


def accounts_are_known() -> bool:
    return _SOCKET_TABLES[0].exists()


def is_from_own_account() -> bool:
    """Whether the user who started the server is also the one who sent this request."""
    return request.environ.get(_ACCOUNT) == os.geteuid()


class AccountGateway(wsgi.Gateway_10):
    """Tells the application who connected. A socket keeps its owner, so one look-up is enough."""

    def get_environ(self) -> Any:
        connection = self.req.conn
        if getattr(connection, "account", None) is None:
            client = (connection.remote_addr, connection.remote_port)
            connection.account = account_of(client, connection.socket.getsockname())
        return {**super().get_environ(), _ACCOUNT: connection.account}


def account_of(client: Endpoint, server: Endpoint) -> int | None:
    """The user ID of the socket that connects `client` to `server`, if a process still holds it."""
    ports = f":{client[1]:04X} ", f":{server[1]:04X} "
    for table in filter(Path.exists, _SOCKET_TABLES):
        for line in table.read_text().splitlines():
            if ports[0] not in line or ports[1] not in line:
                continue
            _, local, remote, _, _, _, _, user, _, inode, *_ = line.split()
            is_held = inode != "0"  # The table gives a closed socket to root.
            if is_held and _is_at(local, client) and _is_at(remote, server):
                return int(user)
    return None


def _is_at(listed: str, endpoint: Endpoint) -> bool:
    """The table writes HOST:PORT in hexadecimal, the host as words in the machine's byte order."""
    digits, port = listed.split(":")
    raw = bytes.fromhex(digits)
    words = (raw[start : start + _WORD_BYTES] for start in range(0, len(raw), _WORD_BYTES))
    host = b"".join(
        int.from_bytes(word, "big").to_bytes(_WORD_BYTES, sys.byteorder) for word in words
    )
    return (_plain(host), int(port, 16)) == (_plain(endpoint[0]), endpoint[1])


def _plain(host: str | bytes) -> object:
    """Some clients reach 127.0.0.1 from an IPv6 socket, as ::ffff:127.0.0.1."""
    address = ipaddress.ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address
