"""Sets from a table's columns, as in a download from UniProt or a search engine's export."""

import pandas as pd

from meltscope.model.annotation.sets import Collection, collection
from meltscope.model.core.columns import is_set_column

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
    cells = cells.astype("str").dropna()
    between = rf"[;|\n]|,\s*(?={_TERM}|P[Ff]\d|IPR\d)"  # Names may hold commas.
    names = cells.str.split(between, regex=True).explode().astype("str").str.strip()
    names = names[~names.isin(["", "-", "NA"])].dropna()
    terms = names.str.extract(f"({_TERM})", expand=False)
    return pd.DataFrame({"set": terms.fillna(f"{cells.name}: " + names), "name": names})
