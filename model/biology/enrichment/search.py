"""Find rows of the enrichment table."""

import pandas as pd

from meltscope.model.core.result import HIT_Q_VALUE


def found_sets(table: pd.DataFrame, view: str, source: str, search: str) -> pd.DataFrame:
    """The strongest first. `view` is "representative", "enriched" or "tested".

    Every word of `search` must be in a set's name, identifier or source. A set that is not
    enriched comes once in each comparison, in the direction that it leans.
    """
    if view == "representative":
        table = table[table["representative"]]
    elif view == "enriched":
        table = table[table["q_value"] <= HIT_Q_VALUE]
    if source:
        table = table[table["source"] == source]
    if words := search.split():
        text = table["name"] + " " + table["set"] + " " + table["source"]
        holds = [text.str.contains(word, case=False, regex=False) for word in words]
        table = table[pd.concat(holds, axis="columns").all(axis="columns")]
    table = table.sort_values("p_value", kind="stable")
    is_other_direction = table.duplicated(["source", "set", "condition", "control"])
    return table[~is_other_direction | (table["q_value"] <= HIT_Q_VALUE)]
