"""The simulated data sets that the first page offers."""

from dataclasses import dataclass
from pkgutil import resolve_name

import pandas as pd

DEMO_PROJECT = "Simulated project"
DEMO_FILE = "simulated.csv"
FIRST_DEMO = "melting"


@dataclass(frozen=True)
class Demo:
    """label: for its button. maker: the model's function, by name so that it loads on first use."""

    name: str
    label: str
    maker: str

    def table(self) -> pd.DataFrame:
        return resolve_name(f"meltscope.model.{self.maker}")()


DEMOS = {
    FIRST_DEMO: Demo("Simulated demo", "melting curves", "simulate:demo_table"),
    "dose": Demo("Simulated dose series", "dose series", "simulate_responses:demo_dose_table"),
    "2d": Demo("Simulated 2D-TPP", "2D-TPP", "simulate_responses:demo_2d_table"),
    "ratio": Demo("Simulated PISA", "PISA", "simulate_responses:demo_ratio_table"),
    "screen": Demo("Simulated screen", "screen", "simulate_screen:demo_screen_table"),
}
