"""Sets from a table's columns, as in a download from UniProt or a search engine's export."""

import re

import pandas as pd

from meltscope.model.annotation.sets import Collection, collection
from meltscope.model.core.columns import is_set_column
from meltscope.model.core.names import squeezed

_TERM = r"GO:\d{7}"


def column_sets(name: str, table: pd.DataFrame) -> Collection:
    """Each cell lists its row's sets. The other columns say who the row is."""
    table = table.reset_index(drop=True)
    columns = [column for column in table if is_set_column(column)]
    none = pd.DataFrame({"set": [], "name": []}, dtype="str")
    links = pd.concat([none, *(_listed(table[column]) for column in columns)])
    links = links.rename_axis("member").reset_index()
    return collection(name, links, table.drop(columns=columns))


def _listed(cells: pd.Series) -> pd.DataFrame:
    """A term goes by its identifier. Anything else is known by its column and its words."""
    cells, column = cells.astype("str").dropna(), str(cells.name)
    between = rf"[;|\n]|,\s*(?={_TERM}|P[Ff]\d|IPR\d)"  # Names may hold commas.
    names = cells.str.split(between, regex=True).explode().astype("str").str.strip()
    names = names[~names.isin(["", "-", "NA"])].dropna()
    if squeezed(column).endswith("proteinfamilies"):
        names = names.map(_ranks).explode().astype("str")
    codes, distinct = pd.factorize(names)
    terms = distinct.str.extract(f"({_TERM})", expand=False)
    words = distinct.str.replace(rf"\s*\[{_TERM}\]", "", regex=True)
    sets = terms.where(terms.notna(), f"{column}: " + distinct)
    return pd.DataFrame({"set": sets[codes], "name": words[codes]}, names.index)


def _ranks(lineage: str) -> list[str]:
    """A superfamily, its family and its subfamily are a set each. "Type 1 subfamily" is in many
    families, so each rank is named by the lineage down to it."""
    ends = [found.start() for found in re.finditer(r"(?<=family)[,.] ", lineage)]
    return [*(lineage[:end] for end in ends), lineage]
