"""On real sockets. Only root can make one for another account, so some tests need root."""

import os
import socket
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import pytest

from meltscope.app.server import serving
from meltscope.app.server.access import Access
from meltscope.app.server.accounts import account_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It reads Linux's socket tables.")
OTHER_USER = 54321


def new_socket(family=socket.AF_INET, user=None):
    if user is None:
        return socket.socket(family)
    if os.geteuid() != 0:
        pytest.skip("Acting as another account needs root.")
    os.seteuid(user)
    try:
        return socket.socket(family)
    finally:
        os.seteuid(0)


@contextmanager
def connected(listening="127.0.0.1", asked="127.0.0.1", user=None):
    """The client's socket, and its two ends as the server sees them."""
    family = {False: socket.AF_INET, True: socket.AF_INET6}
    with (
        socket.create_server((listening, 0), family=family[":" in listening]) as server,
        new_socket(family[":" in asked], user) as client,
    ):
        client.connect((asked, server.getsockname()[1]))
        with server.accept()[0] as accepted:
            yield client, (accepted.getpeername(), accepted.getsockname())


@pytest.mark.parametrize("user", [None, OTHER_USER])
@pytest.mark.parametrize(
    ("listening", "asked"),
    [("127.0.0.1", "127.0.0.1"), ("::1", "::1"), ("127.0.0.1", "::ffff:127.0.0.1")],
)
def test_a_connection_is_its_clients(listening, asked, user):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        if ":" in asked:
            pytest.skip("This machine has no IPv6.")
    with connected(listening, asked, user) as (_, ends):
        assert account_of(*ends) == (user or os.geteuid())


def test_a_closed_socket_or_one_at_another_address_is_nobodys():
    with connected() as (client, (client_end, server_end)):
        assert account_of(("127.0.0.2", client_end[1]), server_end) is None
        client.close()
        assert account_of(client_end, server_end) is None


@pytest.fixture
def ask(make_app, workspace):
    """Sends a request to a server on loopback, with the default access."""
    access = Access.for_server("127.0.0.1", None, workspace.path)
    server = serving._web_server("127.0.0.1", 0, make_app(access), access)

    def ask(method, path, user=None, **headers):
        with closing(HTTPConnection(*server.bind_addr)) as connection:
            connection.sock = new_socket(user=user)
            connection.sock.connect(server.bind_addr)
            connection.request(method, path, headers=headers)
            with connection.getresponse() as response:
                response.read()
                return response.status

    with serving._listening(server):
        yield ask


def test_the_servers_own_user_needs_no_token(ask, stored):
    assert ask("GET", "/") == ask("GET", f"/archive/{stored.id}") == 200
    assert ask("GET", "/", Host="other.example") == 403


def test_another_account_needs_the_token(ask, workspace):
    dataset = workspace.create_dataset("Mine")
    assert ask("GET", f"/archive/{dataset.id}", OTHER_USER) == 401
    assert ask("DELETE", f"/upload/{dataset.id}", OTHER_USER) == 401
    assert workspace.datasets() == [dataset]
    assert ask("GET", "/healthz", OTHER_USER) == 200
    bearer = f"Bearer {(workspace.path / 'token').read_text().strip()}"
    assert ask("GET", f"/archive/{dataset.id}", OTHER_USER, Authorization=bearer) == 200
