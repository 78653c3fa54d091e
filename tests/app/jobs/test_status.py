import time

import pytest

from meltscope.app.jobs.status import Progress
from meltscope.model.compute.batches import Work


def test_progress_never_falls_and_recovered_batches_do_not_set_the_pace(monkeypatch):
    now, seen = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    progress = Progress(seen.append)
    fitting, null = (part.stage for part in Work().split(1, 3))
    progress(fitting, 5, 10)
    assert (seen[-1].fraction, seen[-1].seconds_left) == (0.125, None)
    now[0] = 5.0
    progress(fitting, 10, 10)
    assert (seen[-1].fraction, seen[-1].seconds_left) == (0.25, pytest.approx(30))
    progress(null, 0, 4)
    progress(null, 4, 4)
    assert [status.fraction for status in seen] == [0.125, 0.25, 0.25, 1]


def test_a_slow_start_of_a_long_job_does_not_set_the_pace(monkeypatch):
    now, seen = [0.0], []
    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    progress = Progress(seen.append)
    fitting, null = (part.stage for part in Work().split(1, 200))
    progress(fitting, 0, 1)
    now[0] = 10.0
    progress(fitting, 1, 1)
    assert seen[-1].seconds_left is None
    for done in range(71):  # A second each.
        now[0] = 10.0 + done
        progress(null, done, 70)
        assert seen[-1].seconds_left == (None if done < 4 else pytest.approx(70 - done))
