"""The command line from start to finish, against importing the libraries that it needs."""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks import graphs
from benchmarks.timing import best_time


def run(*command, **environment):
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=True)


def predict(**environment):
    return run(Path(sys.executable).with_name("fastlp"), "predict", graphs.path_of("fbk"), **environment)


def import_time():
    return best_time(lambda: run(sys.executable, "-c", "import numba, pandas, scipy.sparse"), 3)[0]


def test_warm_start(race):
    assert "Compiling" not in race.ours(predict, 3).stderr
    race.at_most(race.seconds / import_time(), 2, "× the imports")


def test_first_run_ever(race, tmp_path):
    assert "Compiling" in race.once(lambda: predict(NUMBA_CACHE_DIR=str(tmp_path))).stderr
    race.at_most(race.seconds / import_time(), 6, "× the imports")
