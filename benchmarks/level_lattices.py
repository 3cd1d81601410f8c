"""How often the likelihood-ratio tests reject a true lattice model at the 5% level."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from mlbn_nb.lattices import Lattice
from mlbn_nb.lci_data import likelihood_ratio_test

RUNS = 2000
RUNNING = Lattice([{1, 2, 3}, {2, 3, 4}, {3, 4, 5}])
APART = Lattice(range(5))
CASES: list[tuple[str, str, Lattice, int, Callable[[Any], Any]]] = [
    ("Running example", "gaussian", RUNNING, 12, lambda x: x),
    ("Running example, 3 levels", "discrete", RUNNING, 12, lambda x: np.digitize(x, [-0.5, 0.5])),
    ("Running example, 3 levels", "discrete", RUNNING, 40, lambda x: np.digitize(x, [-0.5, 0.5])),
    ("Five independent rare events", "discrete", APART, 40, lambda x: x > 1.3),
    ("Five independent coins", "discrete", APART, 40, lambda x: x > 0),
    ("Five independent coins", "discrete", APART, 1000, lambda x: x > 0),
]

if __name__ == "__main__":
    print("| Model | Family | Rows | `p_value` | `chi2_p_value` |\n|---|---|---|---|---|")
    rng = np.random.default_rng(0)
    for name, family, L, rows, observe in CASES:
        rejected = np.zeros(2)
        for _ in range(RUNS):
            X: dict[Any, Any] = {}
            for v in L.blocks:
                X[v] = observe(rng.normal(size=rows) + sum(X[u] - 1 for u in L.closure(v) - {v}))
            test = likelihood_ratio_test(pd.DataFrame(X), L, family, resamples=199, rng=rng)
            rejected += test.p_value <= 0.05, test.chi2_p_value <= 0.05
        ours, rough = rejected / RUNS
        print(f"| {name} | {family} | {rows:,} | {ours:.1%} | {rough:.1%} |", flush=True)
