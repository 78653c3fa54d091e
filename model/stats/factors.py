import pandas as pd

NO_FACTORS = pd.DataFrame(
    columns=[
        "factor",
        "condition",
        "replicate",
        "temperature",
        "score",
        "variance_share",
        "removed",
    ]
)


def remove_hidden_factors(curves):
    return curves, NO_FACTORS, []
