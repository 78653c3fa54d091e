"""Who may use the server: the Host and Origin checks, and the token."""

import hashlib
import ipaddress
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from flask import Response, redirect, render_template_string, request
from werkzeug import Response as AnyResponse

from meltscope.app.server.accounts import accounts_are_known, is_from_own_account
from meltscope.app.server.public_url import PublicUrl
from meltscope.app.store import storage
from meltscope.app.ui.links import link

TOKEN_FILE = "token"
_COOKIE_SECONDS = 90 * 24 * 3600
_ASK_FOR_TOKEN = """<!DOCTYPE html>
<html lang="en"><title>Meltscope</title>
<main style="font: 16px/1.5 system-ui, sans-serif; max-width: 30em; margin: 15vh auto">
<h1>Meltscope needs its token</h1>
<p>Ask whoever started the server. It is in the file <code>token</code> in its data folder.</p>
{% if "token" in query %}
<p role="alert"><strong>That is not the token. Try again.</strong></p>
{% endif %}
<form>
{% for name, value in query.items() if name != "token" %}
<input type="hidden" name="{{ name }}" value="{{ value }}">
{% endfor %}
<label>Token <input name="token" type="password" required autofocus></label>
<button>Open</button></form></main></html>"""


def _new_token() -> str:
    return secrets.token_urlsafe(24)


@dataclass(frozen=True)
class Access:
    token: str = field(default_factory=_new_token)
    public: PublicUrl | None = None
    exempt: Callable[[], bool] | None = None  # Whether this request may do without the token.

    @classmethod
    def for_server(cls, host: str, public: PublicUrl | None, data_dir: Path) -> Self:
        """Only the server's own user goes without the token, and only with no proxy in front."""
        is_private = is_loopback(host) and not public and accounts_are_known()
        return cls(_stored_token(data_dir), public, is_from_own_account if is_private else None)

    def check(self) -> AnyResponse | None:
        """Runs before each request. Anything but None answers it instead of its route."""
        if request.endpoint == "healthz":
            return None
        if not self._host_allowed():
            return _refusal("This server does not answer to that name. See --public-url.")
        if not self._origin_allowed():
            return _refusal("Requests from other sites are refused. See --public-url.")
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
        if self.exempt and self.exempt():
            return None
        form = render_template_string(_ASK_FOR_TOKEN, query=request.args)
        return Response(form, 401, {"WWW-Authenticate": "Bearer"})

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
        return bool(text) and secrets.compare_digest(str(text).encode(), self.token.encode())

    def _host_allowed(self) -> bool:
        """Without this, any site could point its own name at 127.0.0.1 and read the data."""
        if not self.exempt and not self.public:
            return True
        try:
            name = urlsplit(f"//{request.host}").hostname or ""
        except ValueError:
            return False
        return is_loopback(name) or (self.public is not None and name == self.public.hostname)

    def _origin_allowed(self) -> bool:
        own = [f"http://{request.host}", f"https://{request.host}"]
        return request.origin in (None, *own, self.public and self.public.origin)


def _stored_token(data_dir: Path) -> str:
    """A file that was emptied, or filled with zeros by a crash, gets a new one."""
    path = data_dir / TOKEN_FILE
    token = path.read_text(errors="replace").strip() if path.exists() else ""
    if not (token and token.isprintable()):
        token = _new_token()
        with storage.replacing(path) as file:
            Path(file.name).chmod(0o600)
            file.write(f"{token}\n".encode())
    return token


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
