"""The protein view is made ahead for the table's next row, and for that page alone."""

import pytest
from flask import g

from meltscope.app.pages.proteins import contents


def test_the_next_row_needs_no_computing(make_app, workspace, stored, monkeypatch):
    analysis = next(each for each in stored.analyses() if each.has_result)
    last, before_last = sorted(analysis.result.fits["id"], reverse=True)[:2]
    route = {"dataset": stored.id, "analysis": analysis.id, "key": "one page"}
    choices = {"comparison": 0, "opened": None, "tab": "curves", "look": {}, "toggles": {}}
    with make_app().test_request_context():
        g.workspace = workspace
        shown = contents.show_protein(choices | {"id": last}, route)["shown"]
        downwards = [{"colId": "id", "sort": "desc"}]
        contents.read_ahead(shown, {"analysis": analysis.id, "sort": downwards}, route)

        monkeypatch.setattr(contents, "open_protein", None)
        following = choices | {"id": before_last}
        figure = contents.show_protein(following, route)["figure"]
        assert figure["layout"]["meta"]["title"].startswith(before_last)
        for other in ((following | {"tab": "difference"}, route), (following, route | {"key": ""})):
            with pytest.raises(TypeError, match="not callable"):
                contents.show_protein(*other)
