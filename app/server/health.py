"""Docker's health check: `python -m meltscope.app.server.health PID`.

It asks wherever that process or its children listen, so it follows any --host and --port.
"""

import sys
from contextlib import closing, suppress
from http.client import HTTPConnection

import psutil

_WAIT_SECONDS = 8
_LOOPBACK_FOR = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def is_healthy(pid: int) -> bool:
    first = psutil.Process(pid)
    for process in (first, *first.children(recursive=True)):
        with suppress(psutil.Error, OSError):
            for socket in process.net_connections("tcp"):
                if socket.status == psutil.CONN_LISTEN and _answers(*socket.laddr):
                    return True
    return False


def _answers(host: str, port: int) -> bool:
    with closing(HTTPConnection(_LOOPBACK_FOR.get(host, host), port, _WAIT_SECONDS)) as connection:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200


if __name__ == "__main__":
    sys.exit(0 if is_healthy(int(sys.argv[1])) else 1)
