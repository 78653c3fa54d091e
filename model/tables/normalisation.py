import pandas as pd


def normalise(curves):
    return curves, []


def median_curves(before, after):
    return pd.DataFrame(columns=["condition", "replicate", "temperature", "before", "after"])
