import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


@pytest.mark.parametrize(
    ("page", "printed"), [("python.md", "q_value"), ("choosing.md", "vehicle")]
)
def test_the_examples_run_as_written(page, printed, tmp_path, monkeypatch, capsys):
    examples = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec("\n".join(examples), {})
    assert printed in capsys.readouterr().out
