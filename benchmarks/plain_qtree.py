"""QTree written directly in pandas and networkx: the baseline for speed, and the tests' oracle."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

Edge = tuple[Any, Any]
LEVELS = [0.7 + 0.025 * k for k in range(9)]


def scores(logs: pd.DataFrame, level: float) -> dict[Edge, float]:
    """The score of each edge j -> i that has one."""
    found: dict[Edge, float] = {}
    counts = logs.count()
    for j in logs:
        floods = logs[logs[j] >= logs[j].quantile(level)]
        D = floods.drop(columns=j).sub(floods[j], axis=0)
        row = (D.mean() - D.quantile(0.05)) ** 2 / counts
        found |= {(j, i): score for i, score in row.dropna().items()}
    return found


def cheapest_tree(costs: Mapping[Edge, float]) -> set[Edge]:
    """The cheapest tree that flows to one outlet."""
    upstream = nx.DiGraph()
    upstream.add_weighted_edges_from((i, j, cost) for (j, i), cost in costs.items())
    return {(j, i) for i, j in nx.minimum_spanning_arborescence(upstream).edges}


def variability(trees: Sequence[set[Edge]], centroid: set[Edge]) -> float:
    """The mean relative distance of the trees from the centroid, in edges plus reachability."""

    def paths(tree: set[Edge]) -> set[Edge]:
        return set(nx.transitive_closure_dag(nx.DiGraph(list(tree))).edges)

    reach = paths(centroid)
    distances = [
        len(tree ^ centroid) / len(centroid) + len(paths(tree) ^ reach) / len(reach)
        for tree in trees
    ]
    return float(np.mean(distances))


def tuned_votes(subsamples: Sequence[pd.DataFrame]) -> tuple[set[Edge], Counter[Edge]]:
    """The centroid at the steadiest level, and the votes for every edge at that level."""
    results = []
    for level in LEVELS:
        trees = [cheapest_tree(scores(logs, level)) for logs in subsamples]
        votes = Counter(edge for tree in trees for edge in tree)
        centroid = cheapest_tree({edge: -count for edge, count in votes.items()})
        results.append((variability(trees, centroid), centroid, votes))
    return min(results, key=lambda result: result[0])[1:]


def subsamples(table: pd.DataFrame, count: int, seed: int) -> list[pd.DataFrame]:
    """Logarithms of random three quarters of the events, the same that `learn_tree` draws."""
    rng, n = np.random.default_rng(seed), len(table)
    rows = (rng.choice(n, round(0.75 * n), replace=False) for _ in range(count))
    return [np.log(table.iloc[each]) for each in rows]
