"""The address under which a proxy publishes the server."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from meltscope.model.core.errors import InputError

_URL = re.compile(r"(https?)://([\w.-]+|\[[\da-f:]+\])(:\d+)?((?:/[\w.~-]+)*)/?", re.ASCII | re.I)
_IMPLIED_PORTS = {"http": ":80", "https": ":443"}


@dataclass(frozen=True)
class PublicUrl:
    origin: str  # As browsers write it: https://lab.example.org
    hostname: str
    prefix: str  # Empty, or such as /meltscope

    @classmethod
    def parse(cls, text: str) -> Self:
        if not (parts := _URL.fullmatch(text.strip())):
            raise InputError(
                f"--public-url must look like https://lab.example.org/meltscope, not {text!r}."
            )
        scheme, host, port = parts[1].lower(), parts[2].lower(), parts[3] or ""
        origin = f"{scheme}://{host}{'' if port == _IMPLIED_PORTS[scheme] else port}"
        return cls(origin, host.strip("[]"), parts[4])

    def without_prefix(self, app: WSGIApplication) -> WSGIApplication:
        """Some proxies pass the prefix on and some cut it off; the routes never see it."""

        def cut(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
            path = environ["PATH_INFO"]
            if f"{path}/".startswith(f"{self.prefix}/"):
                environ["PATH_INFO"] = path.removeprefix(self.prefix) or "/"
            return app(environ, start_response)

        return cut
