"""Store a small workspace of simulated data in the current format: python -m tests.app.stored.make

Run it when the format's number is raised, and keep the older folders: they must still open.
"""

import shutil
from pathlib import Path

from meltscope.app.storage import FORMAT
from meltscope.app.workspace import Workspace
from meltscope.model.options import Options
from meltscope.model.simulate import simulate
from tests.app.running import add_dataset, add_run

if __name__ == "__main__":
    folder = Path(__file__).with_name(f"format-{FORMAT}")
    shutil.rmtree(folder, ignore_errors=True)
    table = simulate(6, shifted=0.2, seed=1).table.round({"value": 1})
    dataset = add_dataset(Workspace(folder), table, "Six simulated proteins")
    add_run(dataset, name="Finished")
    dataset.new_run(Options(lengthscales=2), "Waiting")
