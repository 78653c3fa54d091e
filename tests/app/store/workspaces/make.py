"""Store a small workspace in the current format: python -m tests.app.store.workspaces.make

Run it when the format's number is raised, and keep the older folders: they must still open.
"""

import shutil
from pathlib import Path

from meltscope.app.store.storage import FORMAT
from meltscope.app.store.workspace import Workspace
from meltscope.model.core.options import Options
from meltscope.model.simulate import simulate
from tests.app.running import add_analysis, add_dataset

if __name__ == "__main__":
    folder = Path(__file__).with_name(f"format-{FORMAT}")
    shutil.rmtree(folder, ignore_errors=True)
    table = simulate(6, shifted=0.2, seed=1).table.round({"value": 1})
    dataset = add_dataset(Workspace(folder), table, "Six simulated proteins")
    add_analysis(dataset, name="Finished")
    dataset.new_analysis(Options(lengthscales=2), "Waiting")
