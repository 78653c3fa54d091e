"""The pattern of the samples' names is shown, and a click changes it."""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.app.pages.editor import cell, confirm, upload
from tests.app.pages.live import assert_accessible

HEAT = (37, 44, 50, 56, 63)


def test_a_click_gives_a_part_of_all_names_its_role(page, server, tmp_path):
    random = np.random.default_rng(0)
    middles, table = random.normal(50, 3, 60), {"protein": [f"SIM{x}" for x in range(60)]}
    for name in ("DMSO_rep1", "DMSO_rep2", "Drug_rep1", "Drug_rep2"):
        for heat in HEAT:
            soluble = 0.05 + 1 / (1 + np.exp((heat - middles) / 2))
            table[f"{name}_{heat}C"] = 1e7 * soluble * random.lognormal(0, 0.05, 60)
    pd.DataFrame(table).to_csv(tmp_path / "simulated.csv", index=False)
    upload(page, [tmp_path / "simulated.csv"])

    card = page.locator("#design-names")
    expect(card.locator("summary small")).to_have_text(["condition", "replicate", "temperature"])
    assert_accessible(page)
    card.locator("summary", has_text="replicate").click()
    card.get_by_role("button", name="technical replicate").click()
    expect(card.locator("summary small").nth(1)).to_have_text("technical replicate")
    expect(card.locator("details[open] .offers")).to_have_count(0)
    expect(cell(page, len(HEAT), "replicate")).to_have_text("1")

    page.reload()
    expect(card.locator("summary small").nth(1)).to_have_text("technical replicate")
    assert list(confirm(page, server).measurements["replicate"].unique()) == ["1"]
