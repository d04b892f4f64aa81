"""Interrupts, forks and worker deaths at random moments. None may leave a hang or change a result.

The suite runs a few of each. `python -m tests.stress interrupts 2000`, `forks 200` and `kills 30` run more.
"""

import contextlib
import faulthandler
import io
import os
import random
import signal
import sys
import threading
import time
import warnings

import numpy as np

import fastlp
import fastlp.runner
from tests.graphs import random_graph, rows

PATIENCE = 120  # Seconds, for something that takes a fraction of one.
TEXT = "".join(f"n{u} n{v}\n" for u, v in random_graph(150, 900, 0, 0.8).edges.tolist())
GAP = fastlp.Custom(lambda graph: lambda pairs: np.array([len(x) - len(y) for x, y in pairs]))
CALLS = [
    lambda graph, **options: rows(fastlp.predict(graph, "ra", 20, **options)),
    lambda graph, **options: rows(fastlp.recommend(graph, "lp_gra", 2, **options)),
    lambda graph, **options: rows(fastlp.recommend(graph, "katz", 2, **options)),
    lambda graph, **options: fastlp.score(graph, graph.edges, ["car", "nrp"], **options).tolist(),
    lambda graph, **options: fastlp.auc(*fastlp.split(graph, seed=0), "jaccard", **options),
    lambda graph, **options: rows(fastlp.predict(graph, GAP, 5, **options)),
]


def new_graph():
    return fastlp.read_graph(io.StringIO(TEXT))


def expected_results():
    """It also makes chunks small, so that even these calls use threads."""
    fastlp.runner._SMALLEST_CHUNK, fastlp.runner._LARGEST_CHUNK = 5000.0, 20_000.0
    return [call(new_graph(), threads=4) for call in CALLS]


def interrupts(count):
    rng, expected = random.Random(0), expected_results()
    # A timer in the kernel lands anywhere. One on a thread would land only where the GIL is released.
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    landed = 0
    while landed < count:
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        graph, which = new_graph(), rng.randrange(len(CALLS))
        try:
            signal.setitimer(signal.ITIMER_REAL, 10 ** rng.uniform(-4.5, -2))
            CALLS[which](graph, threads=4)
            signal.setitimer(signal.ITIMER_REAL, 0)
        except KeyboardInterrupt:
            landed += 1
        assert CALLS[which](graph, threads=4) == expected[which]


def forks(count):
    rng, expected = random.Random(0), expected_results()
    shared, is_over = [new_graph()], threading.Event()

    def load():
        while not is_over.is_set():
            shared[0] = new_graph()
            for call in CALLS:
                call(shared[0], threads=4)

    busy = [threading.Thread(target=load, daemon=True) for _ in range(2)]
    for thread in busy:
        thread.start()
    warnings.filterwarnings("ignore", ".*fork")
    for _ in range(count):
        time.sleep(rng.uniform(0, 0.02))
        if (child := os.fork()) == 0:
            signal.alarm(PATIENCE)
            try:
                results = [[call(graph, threads=4) for call in CALLS] for graph in (shared[0], new_graph())]
                os._exit(0 if results == [expected] * 2 else 1)
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
    is_over.set()
    for thread in busy:
        thread.join()


def kills(count, client):
    """Kill a worker while a call sends its graph, runs, or releases it."""
    import fastlp.cluster.parcels

    rng, expected = random.Random(0), expected_results()
    fastlp.cluster.parcels.PIECE = 1000
    for _ in range(count):
        faulthandler.dump_traceback_later(PATIENCE, exit=True)
        client.wait_for_workers(2, timeout=PATIENCE)
        which = rng.randrange(len(CALLS))
        for _ in range(2):  # The second time, the new worker has its kernels.
            start = time.monotonic()
            assert CALLS[which](new_graph(), client=client) == expected[which]
        address, victim = rng.choice(sorted(client.run(os.getpid).items()))
        killer = threading.Timer(rng.uniform(0, time.monotonic() - start), os.kill, (victim, signal.SIGKILL))
        killer.start()
        while address in client.nthreads():
            assert CALLS[which](new_graph(), client=client) == expected[which]
        killer.join()
    faulthandler.cancel_dump_traceback_later()


@contextlib.contextmanager
def two_workers():
    import dask
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "scheduler_port": 0, "dashboard_address": None, "silence_logs": 50}
    # Otherwise Dask stops restarting a worker that is dead again 15 seconds after its last death.
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}),
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def kills_on_a_new_cluster(count):
    with two_workers() as client:
        kills(count, client)


if __name__ == "__main__":
    {"interrupts": interrupts, "forks": forks, "kills": kills_on_a_new_cluster}[sys.argv[1]](int(sys.argv[2]))
    print("done")
