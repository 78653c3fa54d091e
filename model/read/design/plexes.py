"""Which samples were measured together, and whether a bridge joins their plexes."""

import numpy as np
import pandas as pd

from meltscope.model.core.experiment import BRIDGE, is_point
from meltscope.model.core.names import stem
from meltscope.model.read.columns.channels import as_channel
from meltscope.model.read.design.samples import SAMPLE
from meltscope.model.read.files.labels import linked_groups
from meltscope.model.read.names.steps import is_control

NO_PLEX = -1


def with_plexes(samples: pd.DataFrame) -> pd.DataFrame:
    """Fills in `plex`, and adds two numbers that are NO_PLEX for label-free samples.

    plex_number: the same for the runs of one plex's fractions.
    spectra_number: the same for samples that are read off the same spectra, as the files show it.
    """
    found = _plexes_in_files(samples)
    stated = samples["plex"].fillna("")
    # A plex that was injected again has the same name and channels, but a scale of its own.
    injections = samples.groupby([stated, "channel"])["technical_replicate"].transform("nunique")
    is_repeat = (stated != "") & (samples["channel"] != "") & (injections > 1)
    plex = stated.where(stated != "", found)
    plex = plex.mask(is_repeat, plex + " / " + samples["technical_replicate"])
    return samples.assign(
        plex=plex,
        plex_number=_with_fractions_joined(samples, plex),
        spectra_number=_with_fractions_joined(samples, (found + plex).where(found != "", "")),
    )


def with_controls_by_plex(samples: pd.DataFrame) -> pd.DataFrame:
    """Where plexes hold different compounds, DMSO 1 of one plex is not DMSO 1 of the next.

    Its replicate then takes the name of its plex.
    """
    found = _plexes_in_files(samples)
    plexes = samples["plex"].fillna("").mask(lambda stated: stated == "", found)
    points = samples.assign(plex=plexes)[is_point(samples) & (plexes != "")]
    if points["plex"].nunique() < 2:
        return samples
    is_shared = points["condition"].map(is_control)
    compounds = points[~is_shared].groupby("plex")["condition"].agg(frozenset)
    # Plexes with the same compounds are fractions or repeats of one.
    sets = points["plex"].map(dict(zip(compounds.index, pd.factorize(compounds)[0], strict=True)))
    same = sets.groupby([points[name] for name in (*SAMPLE, "technical_replicate")])
    is_reused = is_shared & (same.transform("nunique") > 1)
    is_renamed = is_reused.groupby(points["condition"]).transform("any")
    first = points["plex"].groupby(sets).transform("first").fillna(points["plex"])
    labels = (first.map(stem) + " " + points["replicate"])[is_renamed]
    return samples.assign(replicate=labels.combine_first(samples["replicate"]))


def _plexes_in_files(samples: pd.DataFrame) -> pd.Series:
    """A name for each file, run and set of channels; empty where the samples are no channels."""
    is_channel = {channel: bool(as_channel(channel)) for channel in samples["channel"].unique()}
    has_channel = samples["channel"].map(is_channel)
    mostly_channels = has_channel.groupby(samples["sheet"]).transform("mean") > 0.5
    run = ["sheet", "name", "column_plex"]
    repeat = (samples.groupby([*run, "channel"]).cumcount() + 1).where(has_channel, 1)
    parts = [samples["file"], samples["name"], samples["column_plex"], repeat.astype("str")]
    first, *others = [part for part in parts if part.nunique() > 1] or parts[:1]
    names = first.str.cat(others, sep=" ").str.strip() if others else first
    has_company = names.groupby(names).transform("size") > 1
    has_bridge = (samples["temperature"] == BRIDGE).groupby(names).transform("any")
    is_plex = samples["is_multiplexed"] | mostly_channels | (has_bridge & (names.nunique() > 1))
    return names.where(is_plex & has_company, "")


def _with_fractions_joined(samples: pd.DataFrame, plexes: pd.Series) -> np.ndarray:
    """Plexes that hold the same sample are fractions of one."""
    codes, names = pd.factorize(plexes.mask(plexes == ""))
    if names.empty:
        return np.full(len(samples), NO_PLEX)
    own = pd.Series(np.arange(len(samples)), samples.index)  # What is no point links nothing.
    own = own.mask(is_point(samples) & samples["temperature"].notna(), -1)
    held = samples.groupby([*SAMPLE, "technical_replicate", own], dropna=False).ngroup().to_numpy()
    groups, _ = linked_groups(codes[codes >= 0], held[codes >= 0])
    return np.where(codes >= 0, groups[codes], NO_PLEX)


def curves_span_plexes(samples: pd.DataFrame) -> bool:
    points = samples[is_point(samples)]
    if (points["dose"] != "").any():  # Each temperature has a curve of its own, over the doses.
        replicates = points["replicate"] + " " + points["temperature"]
        points = points.assign(replicate=replicates, temperature=points["dose"])
    elif points["temperature"].nunique() == 1:  # The conditions are what is compared.
        points = points.assign(condition="", replicate="", temperature=points["condition"])
    # Where a curve was measured twice over, its plexes have the same temperatures.
    curves = points.groupby(["condition", "replicate"])["temperature"].transform("nunique")
    parts = points.groupby(["condition", "replicate", "plex_number"])["temperature"]
    own = points.groupby(["condition", "replicate", "technical_replicate"])["plex_number"]
    return bool(((own.transform("nunique") > 1) & (parts.transform("nunique") < curves)).any())


def _ratios_span_plexes(samples: pd.DataFrame) -> bool:
    """Whether a plex of a ratio assay lacks a condition that another has at that temperature."""
    points = samples[is_point(samples) & samples["is_ratio"]]
    everywhere, in_plex = (
        points.groupby(keys)["condition"].transform("nunique")
        for keys in (["temperature"], ["temperature", "plex_number"])
    )
    return bool((in_plex < everywhere).any())


def is_bridge(samples: pd.DataFrame) -> pd.Series:
    """The bridge channels that are used: all or none, and only if a curve or ratio spans plexes."""
    named = (samples["temperature"] == BRIDGE) & (samples["left_out"] == "")
    plexes = set(samples.loc[is_point(samples), "plex_number"])
    joins_all = NO_PLEX not in plexes and plexes <= set(samples.loc[named, "plex_number"])
    is_used = joins_all and (curves_span_plexes(samples) or _ratios_span_plexes(samples))
    return named & samples["plex_number"].isin(plexes) & is_used


def share_a_scale(samples: pd.DataFrame) -> bool:
    """Several references tell of several plexes, even where nothing says which is which."""
    is_one_plex = samples.loc[is_point(samples), "plex_number"].nunique() == 1
    references = (samples["temperature"] == BRIDGE) & (samples["plex_number"] == NO_PLEX)
    return bool(is_bridge(samples).any() or (is_one_plex and references.sum() < 2))
