"""The five main jobs, with the least speed-up on each graph, in the geometric mean, and on a graph of low degree."""

from typing import NamedTuple


class Job(NamedTuple):
    title: str
    each: float
    mean: float  # The graphs of low degree stay out of it.
    low_degree: float


JOBS = {
    "score_ra": Job("`score`, RA, 1M pairs", 4, 10, 1.2),
    "recommend_ra": Job("`recommend`, RA, k=10", 2, 4, 1.2),
    "predict_ra": Job("`predict`, RA, top=1000", 10, 60, 1.2),
    "recommend_lp": Job("`recommend`, LP, k=10", 3, 12, 1),
    "score_lp": Job("`score`, LP, 100k pairs", 3, 10, 1.5),
}
RA_JOBS = [job for job in JOBS if job.endswith("_ra")]
LOW_DEGREE_RA_MEAN = 2.5

# Published AUCs (Zhang and Chen 2018), which auto is to beat.
SEAL = {"usair": 0.9662, "ce": 0.9030, "polblog": 0.9472, "yeast": 0.9791, "power": 0.8761, "router": 0.9638}
