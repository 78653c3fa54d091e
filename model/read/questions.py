"""Guesses that could well be wrong and would change every result, so that the user must decide."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from meltscope.model.core.errors import InputError

Topic = Literal["replicates", "logarithm", "assay", "dose unit", "names"]
CHOICES = {"logarithm": "log", "assay": "assay", "dose unit": "dose_unit", "names": "names"}


@dataclass(frozen=True)
class Question:
    """A design answers one about replicates; any other is answered by its choice in CHOICES.

    text: what is in doubt, and what was guessed.
    guess, answers: the likeliest value of that choice, and all that are possible. For a
        question about replicates, they are patterns of names, if there are several.
    """

    topic: Topic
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
        confirm = "The guess is this error’s .design. Check it, then pass it as design=."
        return self.explained(confirm, lambda pattern: f"names={pattern!r}")

    def explained(self, how_to_confirm: str, as_choice: Callable[[str], str]) -> str:
        """`as_choice` spells a pattern of names as the user would give it."""
        lines = [" ".join([*(each.text for each in self.questions), how_to_confirm])]
        for each in self.questions:
            if each.topic in ("names", "replicates") and each.answers:
                lines.append("Or say how the names are read. The first of these is the guess:")
                lines += [f"  {as_choice(pattern)}" for pattern in each.answers]
        return "\n".join(lines)
