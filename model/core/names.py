"""Names as people and programs spell them: comparing, ordering and quoting them."""

import re
import unicodedata
from collections.abc import Iterable

_EXTENSIONS = re.compile(
    r"(\.(gz|csv|tsv|txt|tab|xls[xm]?|parquet|rdata|rda|rds|raw|d|dia|wiff2?|mzml|mzxml|htrms))+$",
    re.IGNORECASE,
)


def words(name: str) -> list[str]:
    """What is left of a name after R has altered it: `[1] a.raw` and `X.1..a.raw` are the same."""
    name = re.sub(r"^X(?=[.\d_])|(?<=\d)\.0+$", "", unicodedata.normalize("NFKC", name).strip())
    found = re.findall(r"[^\W\d_]+|\d+", name.casefold())
    return [word.lstrip("0") or "0" for word in found]


def squeezed(name: str) -> str:
    """For recognising headers: `Gene name`, `gene_name` and `GeneName` are all `genename`."""
    return "".join(words(name))


def stem(path: str) -> str:
    """Without folders, whether from Windows or not, and without a known extension."""
    folders = r"^([A-Za-z]:[\\/]|[\\/.]).*[\\/]|^.*\\|^.*/(?=[^/]+\.[A-Za-z]\w*$)"
    return _EXTENSIONS.sub("", re.sub(folders, "", path.strip()))


def quoted(text: object) -> str:
    text = str(text)
    return f"“{text[:117]}…”" if len(text) > 120 else f"“{text}”"


def listed(items: Iterable[object], most: int = 6) -> str:
    names = [str(item) for item in dict.fromkeys(items)]
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def plural(count: int, noun: str) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {plural(count, noun)}"
