from functools import cache
from urllib.parse import unquote, urldefrag, urljoin

import pytest
from bs4 import BeautifulSoup

from meltscope.app.server.manual import DOCS


def test_every_link_and_picture_of_the_manual_is_there_offline(client):
    @cache
    def fetched(address):
        with client.get(address) as response:
            assert response.status_code == 200, address
            is_page = response.mimetype == "text/html"
            return BeautifulSoup(response.text, "html.parser") if is_page else None

    for address in (f"/help/{path.name}" for path in DOCS.glob("*.md")):
        for tag in fetched(address).select("[href], [src]"):
            named = tag.get("href") or tag["src"]
            if tag.name != "a" or not named.startswith("http"):
                target, heading = urldefrag(urljoin(address, named))
                page = fetched(target)
                assert not heading or page.find(id=unquote(heading)), f"{named} in {address}"
    guide = fetched("/help/guide.md")
    assert guide.h1.text == "From files to an answer"
    assert guide.table and guide.img


@pytest.mark.parametrize("address", ["/help/README.md", "/help/images/nothing.png"])
def test_only_the_manual_is_served(client, address):
    assert client.get(address).status_code == 404
