"""Who may use the server: the Host and Origin checks, and the token."""

import hashlib
import ipaddress
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from flask import Response, redirect, request
from werkzeug import Response as AnyResponse

from meltscope.app.server.public_url import PublicUrl
from meltscope.app.store import storage
from meltscope.app.ui.links import link

_COOKIE_SECONDS = 90 * 24 * 3600
_ASK_FOR_TOKEN = """<!DOCTYPE html>
<html lang="en"><title>Meltscope</title>
<main style="font: 16px/1.5 system-ui, sans-serif; max-width: 30em; margin: 15vh auto">
<h1>Meltscope needs its token</h1>
<p>Open the link that the server printed when it started, or ask whoever runs it for the token.</p>
<form><label>Token <input name="token" type="password" required autofocus></label>
<button>Open</button></form></main></html>"""


@dataclass(frozen=True)
class Access:
    token: str | None = None
    public: PublicUrl | None = None

    @classmethod
    def for_server(cls, host: str, public: PublicUrl | None, data_dir: Path) -> Self:
        """Only a server that no other machine can reach goes without a token."""
        if is_loopback(host) and not public:
            return cls()
        path = data_dir / "token"
        if not (path.exists() and path.read_text().strip()):
            with storage.replacing(path) as file:
                Path(file.name).chmod(0o600)
                file.write(f"{secrets.token_urlsafe(24)}\n".encode())
        return cls(path.read_text().strip(), public)

    def check(self) -> AnyResponse | None:
        """Runs before each request. Anything but None answers it instead of its route."""
        if request.endpoint == "healthz":
            return None
        if not self._host_allowed():
            return _refusal("This server does not answer to that name. See --public-url.")
        if not self._origin_allowed():
            return _refusal("Requests from other sites are refused. See --public-url.")
        if self.token is None:
            return None
        # Browsers share cookies between ports, so each server on a machine needs its own name.
        cookie = f"meltscope-{hashlib.sha256(self.token.encode()).hexdigest()[:8]}"
        if request.method == "GET" and self._is_token(request.args.get("token")):
            query = {key: value for key, value in request.args.items() if key != "token"}
            response = redirect(link(*filter(None, request.path.split("/")), **query))
            self.set_cookie(response, cookie, self.token)
            return response
        bearer = request.authorization.token if request.authorization else None
        if self._is_token(request.cookies.get(cookie)) or self._is_token(bearer):
            return None
        return Response(_ASK_FOR_TOKEN, 401, {"WWW-Authenticate": "Bearer"})

    def set_cookie(self, response: AnyResponse, name: str, value: str) -> None:
        response.set_cookie(
            name,
            value,
            max_age=_COOKIE_SECONDS,
            path=(self.public and self.public.prefix) or "/",
            secure=self.public is not None and self.public.origin.startswith("https:"),
            httponly=True,
            samesite="Lax",
        )

    def _is_token(self, text: str | None) -> bool:
        return bool(text) and secrets.compare_digest(str(text).encode(), str(self.token).encode())

    def _host_allowed(self) -> bool:
        """Without this, any site could point its own name at 127.0.0.1 and read the data."""
        if self.token and not self.public:
            return True
        try:
            name = urlsplit(f"//{request.host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or (self.public is not None and name == self.public.hostname)

    def _origin_allowed(self) -> bool:
        own = [f"http://{request.host}", f"https://{request.host}"]
        return request.origin in (None, *own, self.public and self.public.origin)


def add_safety_headers(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _refusal(reason: str) -> Response:
    return Response(reason, 403, mimetype="text/plain")
