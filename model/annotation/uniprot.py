"""Get an organism's gene names, GO terms and families from UniProt's REST API.

The request holds the taxon's number and nothing else of the user's. Paging and retries follow
https://www.uniprot.org/help/api_queries.
"""

import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from urllib.parse import urlencode

import requests
from requests.adapters import HTTPAdapter, Retry

from meltscope.model.annotation import kept
from meltscope.model.annotation.built_in import HUMAN_TAXON
from meltscope.model.annotation.set_files import read_set_files
from meltscope.model.annotation.taxa import Release, taxon_in_words, taxon_named
from meltscope.model.core.errors import InputError
from meltscope.model.read.files.containers import open_text
from meltscope.model.read.files.limits import LIMITS

MOST_PROTEINS = 300_000
_SERVICE = "https://rest.uniprot.org"
_FIELDS = "accession,id,gene_primary,gene_oln,gene_orf,protein_name,organism_id,go,protein_families"
_PAGE_SIZE = 500  # The largest, and the one that UniProt advises.
_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER = 10, 120
_RETRY = Retry(
    total=5,
    connect=1,
    backoff_factor=0.25,
    status_forcelist=(429, 500, 502, 503, 504),
    raise_on_status=False,
)


class Unreachable(InputError):
    """UniProt gave no whole answer. The same table can be brought from `address`."""

    def __init__(self, cause: str, taxon: str) -> None:
        self.cause = cause
        self.address = f"{_SERVICE}/uniprotkb/stream?{urlencode(_query(taxon))}&compressed=true"
        super().__init__(
            f"{cause} On a computer with internet, download\n  {self.address}\n"
            f"Then run “meltscope annotation fetch {taxon} --file FILE”."
        )


def fetch(taxon: str, data_dir: Path, on_page: Callable[[int, int], None]) -> Path:
    """`on_page` is told how many proteins have come, and of how many. Returns the kept file."""
    service = os.environ.get("MELTSCOPE_UNIPROT_URL", _SERVICE).rstrip("/")
    url = f"{service}/uniprotkb/search?{urlencode(_query(taxon))}&size={_PAGE_SIZE}"
    rows: list[str] = []
    with requests.Session() as session:
        session.mount(service, HTTPAdapter(max_retries=_RETRY))
        while True:
            answer = _get(session, url, taxon)
            total = _total(answer, taxon)
            header, *page = answer.content.decode(errors="replace").rstrip("\n").split("\n")
            rows += page
            on_page(len(rows), total)
            url = answer.links.get("next", {}).get("url", "")
            if not url or not page or len(rows) > total:
                break
    if len(rows) != total:
        raise Unreachable(f"UniProt sent {len(rows):,} proteins, but announced {total:,}.", taxon)
    release = Release(taxon, answer.headers.get("x-uniprot-release", "unknown"), str(date.today()))
    return kept.keep(release, [header, *rows], data_dir)


def keep_download(taxon: str, file: Path, data_dir: Path) -> Path:
    """For a server without internet: keep a table that was downloaded elsewhere."""
    [sets] = read_set_files([file])
    lines = [line for line in open_text(file, LIMITS).splitlines() if line and line[0] != "#"]
    if not lines or not lines[0].startswith("Entry\t") or sets.sets.empty:
        raise InputError(f"{file.name} is not a tab-separated table from UniProt with GO terms.")
    stated = set(map(taxon_named, sets.members.get("organism", [taxon])))
    if taxon not in stated:
        raise InputError(f"{file.name} is not of {taxon_in_words(taxon)}, but of {min(stated)}.")
    return kept.keep(sets.release or Release(taxon, "unknown", str(date.today())), lines, data_dir)


def _query(taxon: str) -> dict[str, str]:
    query = f"organism_id:{taxon}"
    if taxon == HUMAN_TAXON:  # A tenth of the entries. The others are matched through their genes.
        query += " AND reviewed:true"
    return {"query": query, "format": "tsv", "fields": _FIELDS}


def _get(session: requests.Session, url: str, taxon: str) -> requests.Response:
    try:
        answer = session.get(url, timeout=(_SECONDS_TO_CONNECT, _SECONDS_TO_ANSWER))
    except requests.RequestException as error:
        raise Unreachable("UniProt could not be reached from this server.", taxon) from error
    if not answer.ok:
        cause = f"UniProt answered with error {answer.status_code} ({answer.reason})."
        raise Unreachable(cause, taxon)
    return answer


def _total(answer: requests.Response, taxon: str) -> int:
    total = answer.headers.get("x-total-results", "")
    if total == "0":
        raise InputError(
            f"UniProt has no proteins of taxon {taxon}. Look the number up at "
            "uniprot.org/taxonomy. For a microbe, give that of the strain."
        )
    if not total.isdecimal() or not answer.content.startswith(b"Entry\t"):
        raise Unreachable("The answer was not UniProt’s table. A proxy may be in the way.", taxon)
    if int(total) > MOST_PROTEINS:
        raise InputError(
            f"UniProt has {int(total):,} proteins of taxon {taxon}, and the limit is "
            f"{MOST_PROTEINS:,}. Give a strain’s number, or add one proteome’s table as sets."
        )
    return int(total)
