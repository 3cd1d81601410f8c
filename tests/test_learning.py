"""Learning a tree: scores against their definitions, invariances, bad tables and real rivers."""

import importlib
import pickle
import re
from itertools import product
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.stats import norm

from mlbn_nb.core import runtime
from mlbn_nb.events.readings import Readings
from mlbn_nb.events.simulation import KINDS, simulate_river
from mlbn_nb.graph import DAG
from mlbn_nb.learning import compare_graphs, learn_tree, qtree
from mlbn_nb.learning.arborescence import minimum_arborescence
from mlbn_nb.learning.edge_costs import edge_costs
from mlbn_nb.learning.evidence import COEFFICIENTS
from mlbn_nb.learning.forests import edge_probabilities
from mlbn_nb.widgets.learning import QTreeExplorer

every_method = pytest.mark.parametrize("method", ["floods", "qtree", "correlation"])


def learn(table, method="floods", subsamples=10):
    return learn_tree(table, method, rng=0, subsamples=subsamples)


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    return importlib.import_module("plain_qtree")


@pytest.fixture
def rough():
    """A small table with ties, zeros and missing values."""
    return simulate_river(6, 143, "arid", missing=0.3, decimals=0, rng=5).events


@pytest.fixture
def table():
    return simulate_river(7, 203, missing=0.2, rng=0).events


@pytest.mark.parametrize("seed", range(40))
def test_the_minimum_arborescence_costs_what_networkx_says(seed, plain):
    rng = np.random.default_rng(seed)
    d = rng.integers(2, 12)
    cost = rng.integers(-3, 4, (d, d)).astype(float) if seed % 2 else rng.normal(size=(d, d))
    cost = cost + cost.T * (seed % 3)  # near symmetry makes for nested cycles
    cost[:, 1:][rng.random((d, d - 1)) < 0.3] = np.inf
    allowed = {(j, i): cost[j, i] for j, i in np.argwhere(cost < np.inf) if i != j}
    edges = [(j, i) for j, i in enumerate(minimum_arborescence(cost)) if i >= 0]
    assert len(DAG(edges).edges) == d - 1
    best = sum(map(allowed.get, plain.cheapest_tree(allowed)))
    assert sum(map(allowed.get, edges)) == pytest.approx(best)


def test_qtree_scores_are_those_of_the_transcription(rough, plain):
    readings, rng = Readings(rough), np.random.default_rng(0)
    keep = np.array([readings.subsample(share, rng) for share in (1, 0.75, 0.15)])
    levels = np.array([0, 0.713, 0.9037])
    found = qtree.qtree_scores(readings, keep, levels)
    for b, q in np.ndindex(3, 3):
        expected = np.full((6, 6), np.inf)
        for edge, score in plain.scores(pd.DataFrame(readings.logs.T[keep[b]]), levels[q]).items():
            expected[edge] = score
        apart = ~np.eye(6, dtype=bool)
        assert found[b, q][apart] == pytest.approx(expected[apart])


def test_tuned_qtree_has_the_votes_of_the_transcription(plain):
    table = simulate_river(5, 203, noise=0.2, rng=2).events
    centroid, votes = plain.tuned_votes(plain.subsamples(table, 7, seed=0))
    fit = learn(table, "qtree", 7)
    assert set(fit.edges) == centroid and fit.table["stability"].min() < 1
    assert fit.table["stability"].tolist() == [votes[edge] / 7 for edge in fit.edges]


def cost_by_definition(logs, j, i):
    both = logs[[j, i]].dropna()
    n, D = len(both), both[i] - both[j]
    u, v = ((both[k].rank() - 0.5) / n for k in (j, i))

    def floods(level):
        return (u > level + 1e-12) | (u >= u.nlargest(5).min())

    gap = np.mean([abs(D[f] - D[f].quantile(0.05)).mean() for f in map(floods, (0.7, 0.8, 0.9))])
    levels = 0.5, 0.6, 0.7, 0.8, 0.9
    shortfalls = [np.mean([*(u - v)[floods(q)].clip(lower=0), 0.5]) for q in levels]
    r = np.corrcoef(norm.ppf([u.clip(lower=0.3), v.clip(lower=0.3)]))[0, 1]
    return np.log(gap * (1 - r * n / (n + 1))) + np.log(shortfalls).mean()


@pytest.mark.parametrize("share", [1, 0.6])
def test_the_default_costs_are_those_of_the_definition(rough, share):
    readings = Readings(rough)
    keep, logs = readings.subsample(share, np.random.default_rng(0)), pd.DataFrame(readings.logs.T)
    found = edge_costs(readings, readings.present & keep)
    logs = logs.clip(logs[logs > logs.min()].min() - np.log(2), axis=1)
    for j, i in np.argwhere(~np.eye(6, dtype=bool)):
        expected = (
            cost_by_definition(logs[keep], j, i) - np.log(logs[i].count() / logs.count().max()) / 2
        )
        assert found[j, i] == pytest.approx(expected, abs=5e-3)  # normal scores are tabulated


def test_edge_probabilities_are_sums_over_all_forests():
    scores = np.random.default_rng(1).normal(0, 2, (5, 5))
    scores[0, 3] = -np.inf
    weights, total = np.zeros((5, 5)), 0
    for children in product(range(-1, 5), repeat=5):
        edges = [(j, i) for j, i in enumerate(children) if i >= 0]
        if nx.is_directed_acyclic_graph(nx.DiGraph(edges)):
            total += (weight := np.exp(sum(scores[edge] for edge in edges)))
            for edge in edges:
                weights[edge] += weight
    chances, log_total = edge_probabilities(scores)
    assert chances == pytest.approx(weights / total) and log_total == pytest.approx(np.log(total))


def test_the_correlation_tree_is_that_of_pandas_and_networkx(table):
    tree = nx.maximum_spanning_tree(nx.from_pandas_adjacency(table.corr()))
    expected = {tuple(sorted(edge, key=table.mean().get)) for edge in tree.edges}
    assert set(learn(table, "correlation").edges) == expected


@every_method
def test_shuffled_and_renamed_columns_give_the_same_tree(rough, method):
    rough["twin"] = rough["G1"]
    shuffled = rough.sample(frac=1, axis=1, random_state=1)
    assert learn(shuffled, method).weights == learn(rough, method).weights
    table, names = rough.drop(columns="twin"), {f"G{k}": (7 - k, "x") for k in range(1, 7)}
    renamed = learn(table.set_axis(pd.Index(names.values(), tupleize_cols=False), axis=1), method)
    assert set(renamed.edges) == {(names[u], names[v]) for u, v in learn(table, method).edges}


@pytest.mark.parametrize("method", ["floods", "qtree"])
def test_units_change_the_answers_and_not_the_tree(rough, method):
    unit = pd.Series([1e-100, 35.3, 1, 1e100, 0.5, 7], rough.columns)
    fit, scaled = learn(rough, method), learn(rough * unit, method)
    pd.testing.assert_frame_equal(scaled.table, fit.table)
    assert np.allclose(scaled.sample(20, rng=0) / unit, fit.sample(20, rng=0))


def test_the_default_tree_ignores_the_seed_the_row_order_and_the_marker_for_dry(rough):
    edges = learn(rough).edges
    assert learn_tree(rough.sample(frac=1, random_state=0), rng=9, subsamples=1).edges == edges
    assert (rough == 0).any(axis=None) and learn(rough.replace(0, 0.001)).edges == edges


@every_method
def test_one_seed_gives_one_answer_on_any_number_of_threads(table, method, monkeypatch):
    expected = learn(table, method).table
    monkeypatch.setattr(runtime, "THREADS", 1)
    monkeypatch.setattr(qtree, "_BATCH_ENTRIES", 5000)
    assert learn(table, method).table.equals(expected)


@every_method
def test_a_gauge_that_is_a_multiple_of_another_is_its_neighbour(table, method):
    fit = learn(table.assign(double=2 * table["G3"]), method)
    assert {("G3", "double"), ("double", "G3")} & set(fit.edges)
    assert fit.tail_dependence().loc["G3", "double"] > 0.85


@every_method
def test_gauges_never_observed_together_are_not_joined(method):
    made_up = simulate_river(6, 300, rng=1)
    table, (u, v) = made_up.events, made_up.river.edges[0]
    table.loc[:149, u] = table.loc[150:, v] = np.nan
    fit = learn(table, method)
    assert len(fit.edges) == 5 and not {(u, v), (v, u)} & set(fit.edges)
    assert np.isfinite(fit.table[["weight", "stability"]]).all(axis=None)
    if method == "floods":
        assert not learn(table[[u, v]]).edges
    else:
        with pytest.raises(ValueError, match=f"({u}|{v}).*never observed together"):
            learn(table[[u, v]], method)


@every_method
@pytest.mark.parametrize("seed", range(12))
def test_tiny_sparse_tables_give_a_fit(method, seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 4, (12, 4)).astype(float)
    values[:, 1:][rng.random((12, 3)) < 0.7] = np.nan
    values[:2] = [[0], [5]]
    fit = learn(values, method)
    assert len(fit.edges) == 3 or method == "floods"
    assert fit.table[["confidence", "stability"]].stack().between(0, 1).all()
    assert np.isfinite(fit.sample(50, rng=0)).all(axis=None)
    assert np.isfinite([fit.alpha, fit.noise, *fit.scales]).all()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.assign(G2=np.nan), "'G2' has no values"),
        (lambda t: t.assign(G2=0), "'G2' is constant"),
        (lambda t: t.fillna(-999), "'G1', row .* is -999.*code.*NaN"),
        (lambda t: t.fillna(np.inf), "'G1', row .* is inf"),
        (lambda t: t.assign(date="2001-01-01"), "'date', row 0 is '2001-01-01'.*index"),
        (lambda t: t.assign(day=pd.Timestamp(2001, 1, 1)), "'day' holds datetime"),
        (lambda t: t.rename(columns={"G2": "G1"}), "two columns are named 'G1'"),
        (lambda t: t[:4], "too few rows"),
        (lambda t: t[["G1"]], "1 column"),
    ],
)
def test_a_bad_table_is_refused_with_the_culprit(table, spoil, message):
    with pytest.raises(ValueError, match=message):
        learn(spoil(table))


def test_bad_options(table):
    with pytest.raises(TypeError, match="read_table"):
        learn("flows.csv")
    with pytest.raises(ValueError, match="choose from 'floods'"):
        learn(table, "QTree")
    with pytest.raises(ValueError, match="subsamples"):
        learn(table, subsamples=0)


def test_other_containers_and_empty_rows_change_nothing(table):
    before, expected = table.copy(), learn(table).table
    padded = table.reindex(np.arange(0, len(table), 0.5))
    for data in table.astype("Float64"), table.astype("Float64").astype(object), padded:
        pd.testing.assert_frame_equal(learn(data).table, expected)
    assert table.equals(before)


def test_the_result_pickles_and_draws(table):
    fit = pickle.loads(pickle.dumps(learn(table)))
    assert list(fit.table) == ["source", "target", "weight", "confidence", "stability"]
    assert fit.network.nodes == tuple(table.columns)
    assert "6 of 6 edges wrong" in fit.draw([(v, u) for u, v in fit.edges]).svg()


def test_an_unrelated_gauge_gets_no_edge():
    made_up = simulate_river(8, 1000, "max-linear", rng=3)
    table = made_up.events.assign(stray=np.random.default_rng(0).lognormal(size=1000))
    fit = learn_tree(table)
    assert set(fit.edges) == set(made_up.river.edges) and "stray" in fit.network
    assert fit.tail_dependence()["stray"].drop("stray").max() == 0


def routed(seed, steps=1500, freq="D"):
    """Two creeks that share their rain join at a town, and then flow on to a port."""
    rng = np.random.default_rng(seed)
    times = pd.date_range("2001", periods=steps, freq=freq)
    season = 1 + 0.6 * np.sin(2 * np.pi * times.day_of_year.to_numpy()[:, None] / 365)
    rain = (
        season * (rng.exponential(size=(steps, 1)) * rng.exponential(size=(steps, 4)) ** 0.5) ** 3
    )
    north, south, *local = lfilter([1], [1, -0.7], rain, axis=0).T
    town = 0.3 * local[0] + lfilter([0.5, 0.5], [1], north + south)
    port = 0.3 * local[1] + lfilter([0.5, 0.5], [1], town)
    return pd.DataFrame({"port": port, "north": north, "town": town, "south": south}, times)


ROUTES = {("north", "town"), ("south", "town"), ("town", "port")}


@pytest.mark.parametrize(
    "variant",
    [
        lambda t: t,
        lambda t: t[::-1],
        lambda t: t[t.index.day_of_week < 5],
        lambda t: t.mask(np.random.default_rng(0).random(t.shape) < 0.2),
        lambda t: t * [1e-3, 35.3, 1, 1e4],
        lambda t: t - t.median(),
        lambda t: t.tz_localize("Europe/Berlin"),
        lambda t: t.to_period("D"),
        lambda t: t.resample("6h").interpolate(),
        lambda t: routed(0, freq="h"),
        lambda t: routed(0, freq="15min"),
        lambda t: routed(0, freq="W"),
        lambda t: routed(0, 600, freq="MS"),
    ],
)
def test_a_record_is_taken_as_it_is(variant):
    fit = learn_tree(variant(routed(0)))
    assert set(fit.edges) == ROUTES
    if fit.years < 0.9:
        return
    levels = fit.return_levels(20)
    assert (levels["low"] <= levels["estimate"]).all() and (
        levels["estimate"] <= levels["high"]
    ).all()


def test_a_record_gives_the_same_edges_in_any_units_and_order():
    record = routed(1).round(1)
    fit, other = learn_tree(record), learn_tree((record * [0.0283, 35.3, 1, 7]).iloc[:, ::-1])
    first, second = (f.table.set_index(["source", "target"]).sort_index() for f in (fit, other))
    pd.testing.assert_frame_equal(first, second, atol=1e-6)
    assert learn_tree(record, subsamples=4, rng=0).table["stability"].min() >= 0.75


def test_two_basins_with_the_same_seasons_stay_apart():
    record = routed(2).join(routed(3).add_suffix("2"))
    assert set(learn_tree(record).edges) == ROUTES | {(u + "2", v + "2") for u, v in ROUTES}


def test_independent_columns_seldom_get_an_edge():
    rng = np.random.default_rng(0)
    tables = [1 / rng.exponential(size=(200, 6)) for _ in range(30)]
    tables += [
        pd.concat([routed(5 * s + k, 400)["north"] for k in range(5)], axis=1, keys=range(5))
        for s in range(30)
    ]
    fits = [learn_tree(table) for table in tables]
    assert sum(bool(fit.edges) for fit in fits) <= 3
    assert "No edge" in next(fit for fit in fits if not fit.edges).draw().svg()


def test_simulated_days_are_learned_as_well_as_their_floods():
    made_up = simulate_river(10, 300, "max-linear", rng=0)
    assert set(learn_tree(made_up.daily(rng=0)).edges) == set(made_up.river.edges)


def test_a_picture_says_when_most_edges_are_guesses():
    rng = np.random.default_rng(0)
    siblings = np.exp(rng.normal(size=(300, 1)) + rng.normal(size=(300, 8)))
    assert "Most edges are guesses" in learn_tree(siblings).draw().svg()


def test_a_map_keeps_east_to_the_right_and_north_up():
    places = pd.DataFrame({"x": [3, 0, 1.5, 0], "y": [0, 1, 0, -1]}, routed(0).columns)
    fit = learn_tree(routed(0))
    found = re.findall(
        r'<text x="(\S+)" y="(\S+)"[^>]*>([a-z]+)<', fit.draw(coordinates=places).svg()
    )
    x, y = ({name: float(point[k]) for *point, name in found} for k in (0, 1))
    assert x["north"] < x["town"] < x["port"] and y["north"] < y["town"] < y["south"]
    with pytest.raises(ValueError, match="'port'"):
        fit.draw(coordinates=places[1:])


def test_the_shipped_coefficients_and_their_score_on_real_basins(shared_data, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    calibration = importlib.import_module("calibration")
    rivers = calibration.rivers(shared_data)
    real = [case for river in rivers for case in calibration.cases(river)]
    cases = real + calibration.simulated()
    for kind, shipped in COEFFICIENTS.items():
        found = calibration.coefficients([case for case in cases if case.evidence.kind == kind])
        assert shipped == pytest.approx(found, abs=0.05)
    handfuls = [case for river in rivers for case in calibration.subsets(river)]
    edges = calibration.left_out_edges(real + handfuls, cases)
    edges = calibration.with_confidence(edges, edges)
    edges = edges[edges["default"] & ~edges["river"].str.contains("/")]
    sure = edges.query("confidence >= 0.8")["right"]
    assert calibration.summary(edges)["Missed"] <= 120 + 8
    assert sure.mean() >= 0.8 and sure.sum() >= edges["right"].sum() / 4


def test_the_default_beats_qtree_on_troubled_rivers():
    troubles = {"noise": 0.15, "missing": 0.4, "dams": 0.1, "dry": 0.2, "units": True}
    rivers = [simulate_river(15, 400, k, **troubles, rng=s) for k in KINDS for s in range(3)]
    ours, theirs = (
        sum(learn(r.events, m, count).compare(r.river).loc["edges", "wrong"] for r in rivers)
        for m, count in [("floods", 1), ("qtree", 50)]
    )
    assert ours < 0.85 * theirs


def test_real_rivers(shared_data):
    published, ours = {"danube": 6, "upper-colorado": 1, "middle-colorado": 1}, 0
    for name, count in published.items():
        table = pd.read_csv(shared_data / "rivers" / f"{name}.csv").select_dtypes("number")
        river = DAG(pd.read_csv(shared_data / "rivers" / f"{name}.edges.csv").to_numpy().tolist())
        assert learn_tree(table, "qtree", 0).compare(river).loc["edges", "wrong"] == count
        ours += learn_tree(table).compare(river).loc["edges", "wrong"]
    assert ours <= 4


def test_metrics_worked_by_hand():
    found = compare_graphs([(1, 3), (2, 3), (4, 3)], nx.path_graph([1, 2, 3, 4], nx.DiGraph))
    assert found.loc["edges"].tolist() == pytest.approx([2, 2, 1, 3, 3 / 6, 2 / 3, 1 / 3])
    assert found.loc["reachability"].tolist() == pytest.approx([1, 4, 1, 4, 4 / 9, 1 / 3, 2 / 6])
    assert compare_graphs([], [(1, 2)]).loc["edges"].tolist() == [0, 1, 0, 1, 1, 0, 0]
    with pytest.raises(ValueError, match=r"nodes \[1, 2\] are in the estimate .* has '1'"):
        compare_graphs(DAG([(1, 2)]), [("1", "2")])


def test_the_qtree_explorer_follows_its_slider(table, plain):
    explorer = QTreeExplorer(table)
    for level in 0, 0.93:
        explorer.level.value = level
        assert set(explorer.tree().edges) == plain.cheapest_tree(plain.scores(np.log(table), level))
        assert f"level {level} " in explorer.shown.lines[0]


@pytest.fixture(scope="module")
def thirty_years():
    rng, days = np.random.default_rng(0), pd.date_range("1980", "2009-12-31")
    winter = 1 + 3 * days.month.isin([11, 12, 1, 2])
    rain = winter * rng.exponential(size=len(days)) ** 2
    flows = [
        np.convolve(rain * rng.lognormal(0, 0.2, len(days)), 0.6 ** np.arange(9)) for _ in "ab"
    ]
    return pd.DataFrame(np.transpose(flows)[: len(days)], days, ["a", "b"])


def test_gaps_do_not_raise_a_return_level(thirty_years):
    b, months = thirty_years["b"], thirty_years.index.month

    def level(column):
        return learn_tree(thirty_years.assign(b=column)).return_levels(2).loc["b", "estimate"]

    for kept in (months.isin([11, 12, 1, 2]), b > b.quantile(0.95)):
        assert level(b.where(kept)) == pytest.approx(level(b), rel=0.1)
    assert np.isnan(level(b.where(months.isin([6, 7, 8]))))
    with pytest.raises(ValueError, match="need a whole year"):
        learn_tree(thirty_years["1995-04":"1995-10"]).return_levels(100)


def test_two_streams_that_share_their_rain_are_a_guess(thirty_years):
    later = thirty_years.assign(b=thirty_years["b"].shift())
    assert learn_tree(later).table["confidence"].max() < 0.5


def test_days_are_not_taken_for_floods(thirty_years):
    short = thirty_years[:1000]
    as_text = learn_tree(short.set_axis(short.index.astype(str)))
    assert len(as_text.events) == len(learn_tree(short).events) < 200
    with pytest.warns(UserWarning, match="as days do"):
        learn_tree(short.rolling(5, min_periods=1).mean().reset_index(drop=True))


def test_annual_maxima_give_their_own_quantiles():
    maxima = np.random.default_rng(0).gumbel(100, 30, (1000, 2))
    levels = learn_tree(maxima, years=1000).return_levels([1.5, 2, 50]).xs(0, level="gauge")
    exact = 100 - 30 * np.log(-np.log1p(-1 / levels.index.to_numpy()))
    np.testing.assert_allclose(levels["estimate"], exact, rtol=0.04)


def test_a_code_is_no_flood_to_explain(thirty_years):
    with pytest.raises(ValueError, match="-999, which looks like a code"):
        learn_tree(thirty_years[:1000]).explain({"a": -999})


def test_a_gauge_that_is_given_twice_is_named(thirty_years):
    with pytest.warns(UserWarning, match="have the same readings"):
        learn_tree(thirty_years[:1000].assign(again=thirty_years["a"]))


def test_common_joint_floods_are_as_common_as_in_the_record():
    shared, own = np.random.default_rng(0).normal(size=(2, 3000))
    events = pd.DataFrame({"a": shared, "b": shared + 0.7 * own})
    limits = events.quantile(0.7)
    assert learn_tree(events).exceedance(limits, "all") == pytest.approx(
        (events > limits).all(axis=1).mean(), rel=0.04
    )
