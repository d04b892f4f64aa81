import signal
import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastlp.runner import Runner, equal_chunks


def test_chunks_run_side_by_side_and_results_keep_their_order():
    meeting = threading.Barrier(3, timeout=30)
    assert Runner.of({"threads": 3}).map(lambda i: (meeting.wait(), i)[1], range(6)) == list(range(6))


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_or_an_error_stops_all_threads(error):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    done = []

    def task(i):
        if i == 5:
            signal.raise_signal(signal.SIGINT) if error is KeyboardInterrupt else 1 / 0
        time.sleep(0.002)
        done.append(i)

    with pytest.raises(error):
        Runner.of({"threads": 3}).map(task, range(5000))
    finished = len(done)
    time.sleep(0.02)
    assert len(done) == finished < 4000


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (False, False), (None, False)])
def test_progress(capsys, progress, shown):
    Runner.of({"progress": progress, "threads": 1}).map(str, range(5), "counting")
    assert ("counting" in capsys.readouterr().err) == shown


@given(st.lists(st.floats(1, 1e7), max_size=300), st.sampled_from([1, 16]))
def test_chunks_cover_everything_once(work, multiple):
    chunks = equal_chunks(np.array(work), multiple)
    assert [item for chunk in chunks for item in work[chunk]] == work
    assert all(chunk.start % multiple == 0 and chunk.stop > chunk.start for chunk in chunks)
