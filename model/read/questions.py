"""Guesses that could well be wrong and would change every result, so that the user must decide."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from meltscope.model.core.errors import InputError

CHOICES = {"logarithm": "log", "assay": "assay", "dose unit": "dose_unit", "names": "names"}


@dataclass(frozen=True)
class Question:
    """A design answers one about replicates; any other is answered by its choice in CHOICES.

    text: what is in doubt, and what was guessed.
    guess, answers: the likeliest value of that choice, and all that are possible.
    """

    topic: Literal["replicates", "logarithm", "assay", "dose unit", "names"]
    text: str
    guess: str = ""
    answers: tuple[str, ...] = ()


class OpenQuestions(InputError):
    """design: the guess. Given as the design, it answers all of the questions."""

    def __init__(self, questions: Sequence[Question], design: pd.DataFrame) -> None:
        logs = {each.guess for each in questions if each.topic == "logarithm"}
        self.questions = tuple(questions)
        self.design = design.assign(log=logs.pop()) if logs else design
        super().__init__(self.questions, design)

    def __str__(self) -> str:
        return self.explained(
            "The guess is this error’s .design. Check it, then pass it as design=."
        )

    def explained(self, how_to_confirm: str) -> str:
        return " ".join([*(each.text for each in self.questions), how_to_confirm])
