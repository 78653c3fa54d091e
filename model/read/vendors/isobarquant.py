"""isobarQuant's protein tables, as the TPP package takes them."""

from meltscope.model.read.columns.channels import CHANNEL, find_channel
from meltscope.model.read.columns.layout import Family, Layout, Quantity, flags, matching, roles
from meltscope.model.read.files.sheet import Sheet

_FAMILIES = ("rel fc", "rel fc protein", "signal sum", "sumionarea protein", "norm rel fc")


def read(sheet: Sheet) -> Layout | None:
    families = [
        Family(
            name.replace(" ", "_"),
            [
                Quantity(match.string, match[2] or "", find_channel(match[1])[0])
                for match in matching(sheet, rf"{name} ({CHANNEL})(?: (.+))?")
            ],
        )
        for name in _FAMILIES
    ]
    found = roles(
        sheet,
        id="genename clustername proteinid representative",
        description="description",
        peptides="qupm upm",
        spectra="qssm qusm ssm",
    )
    rules = flags(sheet, ("proteinid", "###.*", "Decoy"))
    return Layout("isobarQuant", sheet, found, families, rules)
