"""Fit the coefficients of learn_dag's confidence: `calibration_dags.py FOLDER`.

They are fitted on the tuning designs and on the real rivers in the folder. Each river is then
scored with coefficients that were fitted without its basin.
"""

import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
from noisy_networks import designs
from real_rivers import rivers, show
from scipy.optimize import minimize

import mlbn_nb as mlbn
from mlbn_nb.dag_learning.confidence import chance, edge_evidence
from mlbn_nb.dag_learning.edges import constraints, noisy_edges, on_best_scale
from mlbn_nb.dag_learning.scales import Scale
from mlbn_nb.events import as_events
from mlbn_nb.events.readings import Readings

TUNING = {"none": 160, "hidden": 40, "sums": 40, "Gaussian": 20}
REAL = 4  # how often an edge on a river counts, since there are so few of them


def searched(table: pd.DataFrame, truth: mlbn.DAG):
    """A search that is ready to climb, and the true edges j -> i in row i and column j."""
    rows, rng = Readings(as_events(table)[0]), np.random.default_rng(0)
    _, search = on_best_scale(rows.values, get_args(Scale), *constraints(rows, (), ()), rng)
    return search, np.array([[truth.has_edge(j, i) for j in rows.gauges] for i in rows.gauges])


def examples(search, truth: np.ndarray) -> list[list[float]]:
    """For each edge that the search finds, its terms and whether it is true."""
    return [[*x, truth[i, j]] for (j, i), x in edge_evidence(search, search.climb()).items()]


def coefficients(rows: list[list[float]]) -> np.ndarray:
    """The coefficients of greatest likelihood, with a slight ridge."""
    terms, right = np.array(rows)[:, :-1], np.array(rows)[:, -1]

    def loss(b: np.ndarray) -> float:
        p = chance(terms, b)
        return b @ b / 10 - np.log(np.where(right, p, 1 - p) + 1e-12).sum()

    return minimize(loss, np.zeros(terms.shape[1])).x


def reliability(confidence: np.ndarray, right: np.ndarray) -> pd.DataFrame:
    """The edges in each range of confidence: how many, how many should be right, how many are."""
    bins = pd.cut(confidence, [0, 0.25, 0.5, 0.8, 0.95, 1], include_lowest=True)
    edges = pd.DataFrame({"edges": 1, "expected right": confidence, "right": right})
    return edges.groupby(bins, observed=True).sum().round().rename_axis("confidence")


def main(folder: Path) -> None:
    """Print the coefficients, and the scores on the rivers."""
    tuning = (each for flaw, k in TUNING.items() for each in designs(k, False, flaw=flaw))
    simulated = [row for each in tuning for row in examples(*searched(*each.draw()))]
    real = [(river, *searched(river.table, river.truth)) for river in rivers(folder)]
    rows = [(river.basin, row) for river, *case in real for row in examples(*case) * REAL]
    print(coefficients(simulated + [row for _, row in rows]).round(2).tolist())
    scores, confidence, right = {}, [], []
    for river, search, truth in real:
        fitted = coefficients(simulated + [row for basin, row in rows if basin != river.basin])
        edges = noisy_edges(search, coefficients=fitted)
        found = edges.shifts > -np.inf
        confidence += edges.confidence[found].tolist()
        right += truth[found].tolist()
        counts = truth.sum(), found.sum(), (found & truth).sum(), edges.confidence[found].sum()
        scores[river.name] = np.round(counts)
    table = pd.DataFrame(scores, ["true edges", "found", "right", "expected right"]).T
    show(pd.concat([table, table.sum().to_frame("all").T]).rename_axis("river"))
    show(reliability(np.array(confidence), np.array(right)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
