"""Where to read more about a protein. Meltscope itself never follows these."""

import re
from urllib.parse import urlencode

import pandas as pd

from meltscope.model.annotation.spellings import UNIPROT, spellings


def uniprot_url(id: str, gene: str) -> str | None:
    """The entry of the ID's first accession, or else a search for its gene."""
    for accession in spellings(pd.DataFrame({"id": [id]}))[0].accessions:
        if re.fullmatch(UNIPROT, accession):
            return f"https://www.uniprot.org/uniprotkb/{accession}/entry"
    if name := re.search(r"[\w.-]+", gene):
        return f"https://www.uniprot.org/uniprotkb?{urlencode({'query': f'gene_exact:{name[0]}'})}"
    return None
