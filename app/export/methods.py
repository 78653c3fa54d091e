"""A methods paragraph that says what this analysis did, for a paper."""

from dataclasses import dataclass

from meltscope.app.assays.registry import presentation_of
from meltscope.app.export.finished import FinishedAnalysis

REFERENCES = {
    "[gpmelt]": "Le Sueur, Rattray and Savitski (2024). "
    "PLOS Computational Biology 20(9): e1011632.",
    "[tracks]": "Hevler et al. (2025). arXiv:2508.09659.",
    "[limma]": "Smyth (2004). "
    "Statistical Applications in Genetics and Molecular Biology 3: Article 3.",
    "[bh]": "Benjamini and Hochberg (1995). "
    "Journal of the Royal Statistical Society B 57(1): 289–300.",
}


@dataclass(frozen=True)
class Methods:
    text: str
    references: list[str]


def paragraph(finished: FinishedAnalysis) -> Methods:
    text = " ".join(presentation_of(finished.result).methods(finished.result))
    cited = sorted((key for key in REFERENCES if key in text), key=text.index)
    for number, key in enumerate(cited, start=1):
        text = text.replace(key, f"[{number}]")
    return Methods(text, [REFERENCES[key] for key in cited])
