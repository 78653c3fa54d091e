"""The one place that knows under which path the server is published."""

from urllib.parse import quote, urlencode

from flask import current_app


def link(*segments: str, **query: str | None) -> str:
    """`link("data", id, protein="A;B")` is /PREFIX/data/ID?protein=A%3BB; `link()` is /PREFIX/."""
    path = "/".join(quote(segment, safe="") for segment in segments)
    given = urlencode({key: value for key, value in query.items() if value is not None})
    return f"{current_app.config['PATH_PREFIX']}/{path}{'?' if given else ''}{given}"
