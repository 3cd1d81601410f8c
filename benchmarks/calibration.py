"""Fit the weights of the evidence for edges, and score them: `calibration.py FOLDER`.

Each river is scored with weights that were fitted without its basin.
"""

import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from real_rivers import River, rivers, show
from scipy.optimize import minimize, minimize_scalar

import mlbn_nb as mlbn
from mlbn_nb.events import as_events
from mlbn_nb.events.readings import Readings
from mlbn_nb.learning.evidence import (
    Evidence,
    both_ways,
    ceiling,
    expected_right,
    likeliest_forest,
    record_flows,
)
from mlbn_nb.learning.forests import edge_probabilities

KINDS = "max-linear", "storms", "humid", "arid"
SIZES = 2, 3, 4, 6, 10
SHARPNESSES = 1, 1.25, 1.5, 1.75, 2


@dataclass(frozen=True)
class Case:
    """The evidence on one river, and its true edges as a matrix."""

    river: River
    evidence: Evidence
    truth: np.ndarray


def cases(river: River) -> list[Case]:
    """A river as events and, if it is a record, as that too."""
    events, record = as_events(river.table)
    readings = Readings(events)
    flows = None if record is None else record_flows(record[readings.gauges])
    found = both_ways(readings, events.index.dtype.kind == "M", flows)
    truth = np.array(
        [[river.truth.has_edge(j, i) for i in readings.gauges] for j in readings.gauges]
    )
    return [Case(river, evidence, truth) for evidence in found]


def subsets(river: River, draws: int = 10) -> list[Case]:
    """Random handfuls of a river's gauges, in which an edge leads to the next one that is kept."""
    rng, found = np.random.default_rng(0), []
    for size in np.repeat([k for k in SIZES if k < river.table.shape[1]], draws):
        kept = rng.choice(river.table.columns, size, replace=False).tolist()
        edges = []
        for gauge in kept:
            below = river.truth.children(gauge)
            while below and (child := next(iter(below))) not in kept:
                below = river.truth.children(child)
            edges += [(gauge, child)] if below else []
        table = river.table[kept].dropna(how="all")[-4000:]
        if table.count().min() >= 100:
            part = River(f"{river.name}/{size}/{len(found)}", table, mlbn.DAG(edges, kept))
            found += cases(part)
    return found


def as_levels(river: River) -> River:
    """The river with imitated water levels: a power of the flows, above a datum."""
    return replace(river, table=100 + river.table.clip(lower=0) ** 0.45)


def simulated() -> list[Case]:
    """Tables of events from simulated rivers, which steady the fit on so few real ones."""
    made = [
        mlbn.simulate_river(10 + 10 * (k % 3), 500, KINDS[k % 4], noise=0.02 + k / 60, rng=k)
        for k in range(12)
    ]
    return [cases(River("simulated", each.events, each.river))[0] for each in made]


def coefficients(training: list[Case]) -> np.ndarray:
    """The maximum likelihood weights, with a river of d gauges weighed by 1 / sqrt(d)."""

    def loss(theta: np.ndarray) -> tuple[float, np.ndarray]:
        value, slope = 0.001 * theta @ theta, 0.002 * theta
        for case in training:
            scores, true = case.evidence.scores(theta), case.truth & case.evidence.possible
            chances, log_total = edge_probabilities(scores)
            weight, surplus = len(scores) ** -0.5, chances - true
            value += weight * (log_total - scores[true].clip(max=25).sum())
            slope = (
                slope + weight * np.r_[np.tensordot(case.evidence.terms, surplus, 2), surplus.sum()]
            )
        return value, slope

    start = np.zeros(len(training[0].evidence.terms) + 1)
    return minimize(loss, start, jac=True, method="L-BFGS-B").x


def left_out_edges(scored: list[Case], everything: list[Case]) -> pd.DataFrame:
    """Each chosen edge's chance at each sharpness, its slack, and whether it is right."""
    rows, expected, thetas = [], {}, {}
    for case in scored:
        kind, name = case.evidence.kind, case.river.name
        if (key := (kind, case.river.basin)) not in thetas:
            others = (c for c in everything if c.river.basin != case.river.basin)
            thetas[key] = coefficients([c for c in others if c.evidence.kind == kind])
        theta = thetas[key]
        chosen = likeliest_forest(case.evidence, theta)
        found = {k: case.evidence.chances(k * theta)[chosen] for k in SHARPNESSES} | {
            "slack": case.evidence.slack(np.argwhere(chosen)),
            "most": case.evidence.most(np.argwhere(chosen)),
            "right": case.truth[chosen],
        }
        expected.setdefault(name, {})[kind] = expected_right(case.evidence, theta)
        labels = {"kind": kind, "river": name, "basin": key[1], "edges": case.truth.sum()}
        rows.append(pd.DataFrame(found | labels))
    edges = pd.concat(rows, ignore_index=True)
    default = {name: max(kinds, key=kinds.get) for name, kinds in expected.items()}
    return edges.assign(default=edges["kind"] == edges["river"].map(default))


def confidence(edges: pd.DataFrame, sharpness: float, half_sure: float) -> pd.Series:
    """The chances of some edges, held under the ceiling."""
    return edges[sharpness].clip(upper=ceiling(edges["slack"], half_sure))


def ceiling_settings(edges: pd.DataFrame) -> tuple[float, float]:
    """The likeliest on records. A basin and its handfuls each weigh as the root of their edges."""
    edges = edges[edges["kind"] == "record"]
    groups = edges.groupby([edges["basin"], edges["river"].str.contains("/")])
    weights = groups["right"].transform("size") ** -0.5

    def loss(half_sure: float, sharpness: float) -> float:
        p = confidence(edges, sharpness, half_sure)
        return -weights @ np.log(p.where(edges["right"], 1 - p).clip(1e-4))

    fits = {k: minimize_scalar(loss, bounds=(0.1, 5), args=(k,)) for k in SHARPNESSES}
    return (best := min(fits, key=lambda k: fits[k].fun)), fits[best].x


def with_confidence(edges: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """The edges, each with a confidence whose settings were fitted without its basin."""
    parts = (
        confidence(part, *ceiling_settings(training[training["basin"] != basin]))
        for basin, part in edges.groupby("basin")
    )
    return edges.assign(confidence=pd.concat(parts).clip(upper=edges["most"]))


def summary(edges: pd.DataFrame) -> pd.Series:
    """The true edges that were missed, and how good the confident ones are."""
    sure, true = edges[edges["confidence"] >= 0.8], edges.groupby("river")["edges"].first().sum()
    return pd.Series(
        {
            "True edges": true,
            "Missed": true - edges["right"].sum(),
            "Right": edges["right"].sum(),
            "Sum of confidences": edges["confidence"].sum(),
            "Confidence 0.8 or more": len(sure),
            "Right among those": sure["right"].sum(),
        }
    )


if __name__ == "__main__":
    real = rivers(Path(sys.argv[1]))
    whole = [case for river in real for case in cases(river)]
    everything = whole + simulated()
    edges = left_out_edges(whole + [case for river in real for case in subsets(river)], everything)
    print("sharpness, and half sure at", np.round(ceiling_settings(edges), 2))
    levels = [case for river in map(as_levels, real) for case in cases(river) + subsets(river, 4)]
    levels = with_confidence(left_out_edges(levels, everything), edges).query("default")
    edges = with_confidence(edges, edges)
    handful = edges["river"].str.contains("/")
    edges, few = edges[~handful], edges[handful & edges["default"]]
    records = edges["river"].isin(edges.loc[edges["kind"] == "record", "river"])
    as_given = edges["default"]
    for kind in "record", "events":
        print(kind, coefficients([c for c in everything if c.evidence.kind == kind]).round(2))
    for part in edges[as_given & records], edges[~records], edges[~as_given]:
        rows = {name: summary(each) for name, each in part.groupby("river")} | {
            "All": summary(part)
        }
        show(pd.DataFrame(rows).T.rename_axis(part["kind"].iloc[0]))
    given = edges[as_given]
    groups = given.groupby(pd.cut(given["confidence"], [0, 0.2, 0.4, 0.6, 0.8, 1]))
    show(
        groups.agg(
            Edges=("right", "size"), Confidence=("confidence", "mean"), Right=("right", "mean")
        )
    )
    sizes = few.groupby(few["river"].str.split("/").str[1].astype(int).rename("Gauges"))
    show(sizes.apply(summary).assign(Edges=sizes.size()).drop(columns=["True edges", "Missed"]))
    show(few.groupby("basin").apply(summary).drop(columns=["True edges", "Missed"]))
    kinds = np.where(levels["river"].str.contains("/"), "handfuls", "whole rivers")
    show(levels.groupby(kinds).apply(summary).rename_axis("levels"))
