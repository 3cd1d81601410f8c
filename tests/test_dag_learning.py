"""learn_dag on tables whose network is known."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import mlbn_nb as mlbn

WEIGHTS = {("a", "b"): 2, ("a", "c"): 1, ("b", "d"): 0.5, ("c", "d"): 1, ("e", "d"): 1.5}
WEIGHTS |= {("d", "f"): 0.4, ("a", "f"): 1.2}
NET = mlbn.MaxLinearNetwork(WEIGHTS, nodes=["alone"])


def noisy(rows=1500, noise=0.1, seed=0):
    errors = np.random.default_rng(seed).lognormal(0, noise, (rows, len(NET)))
    return NET.sample(rows, rng=seed + 1) * errors


X = noisy()
GAPS = np.random.default_rng(2).random(X.shape)


def coefficients(fit):
    return dict(zip(fit.edges, fit.table["strength"], strict=True))


@pytest.mark.parametrize("method", ["likelihood", "ease"])
def test_the_edges_and_their_coefficients_in_any_units(method):
    units = pd.Series(10.0 ** np.arange(-9, 12, 3), X.columns)
    fit = mlbn.learn_dag(X * units, method)
    expected = {(j, i): c * units[i] / units[j] for (j, i), c in WEIGHTS.items()}
    assert coefficients(fit) == pytest.approx(expected, rel=0.1)
    assert fit.table["confidence"].min() > 0.9


def test_noise_in_the_equations_with_lognormal_innovations():
    rng, table = np.random.default_rng(3), {}
    for i in ["a", "b", "c", "e", "d", "f", "alone"]:
        sent = [c * table[j] for (j, k), c in WEIGHTS.items() if k == i]
        table[i] = np.max([rng.lognormal(0, 1, 2000), *sent], axis=0) * rng.lognormal(0, 0.2, 2000)
    assert coefficients(mlbn.learn_dag(table)) == pytest.approx(WEIGHTS, rel=0.15)


VARIANTS = {
    "missing": X.mask(GAPS < 0.25),
    "two digits": X.map(lambda x: float(f"{x:.2g}")),
    "dry": X.where(X.rank(pct=True) > 0.3, 0),
    "gains and losses": X - X.median(),
    "powers": X ** np.linspace(0.5, 2, 7),
    "dated losses": X.set_axis(pd.date_range("2001", periods=len(X))),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_tables_as_they_come(name):
    assert set(mlbn.learn_dag(VARIANTS[name]).edges) == set(WEIGHTS)


@pytest.mark.parametrize("seed", range(4))
def test_nearly_exact_data_get_no_false_edge(seed):
    net = mlbn.random_network(10, 0.35, seed).minimum_dag()
    errors = np.random.default_rng(seed).lognormal(0, 1e-5, (1000, 10))
    found = set(mlbn.learn_dag(net.sample(1000, rng=9) * errors).edges)
    assert found <= set(net.edges) and len(found) >= 0.8 * len(net.edges)


@pytest.mark.parametrize("seed", range(3))
def test_an_exact_factor_of_one_is_not_taken_for_a_delay(seed):
    net = mlbn.diamond([2, 1, 0.5, 1])
    found = coefficients(mlbn.learn_dag(net.sample(2000, rng=seed)))
    assert found == pytest.approx({e: float(c) for e, c in net.weights.items()})


def test_repeated_rows_are_no_evidence():
    once, often = (mlbn.learn_dag(pd.concat([X[:150]] * k, ignore_index=True)) for k in (1, 5))
    assert coefficients(often) == pytest.approx(coefficients(once), rel=0.02)


@pytest.mark.parametrize(
    ("table", "tail", "other"), [(1 / X, "upper", "lower"), (X, "lower", "upper")]
)
def test_the_wrong_tail_gets_a_warning(table, tail, other):
    with pytest.warns(UserWarning, match=f"tail='{other}'"):
        mlbn.learn_dag(table, tail=tail)


def test_a_copy_in_other_units_gets_a_warning():
    with pytest.warns(UserWarning, match="keep one of each"):
        mlbn.learn_dag(X[["a", "e"]].assign(again=2 * X["a"]))


def test_a_river_that_runs_dry():
    flows = (1 / X).where(X < 300, 0)
    fit = mlbn.learn_dag(flows, tail="lower", years=50)
    assert coefficients(fit) == pytest.approx({e: 1 / c for e, c in WEIGHTS.items()}, rel=0.1)
    assert fit.sample(20_000, rng=0).min(axis=None) == 0 == fit.return_levels(100).min(axis=None)


@pytest.mark.parametrize("start", [-3, 1.7e9])
def test_delays_add(start):
    fit = mlbn.learn_dag(5 * np.log(X) + start)
    assert set(fit.table["scale"]) == {"additive"}
    assert coefficients(fit) == pytest.approx(
        {e: 5 * np.log(c) for e, c in WEIGHTS.items()}, abs=0.5
    )


def test_the_order_of_the_columns_leaves_no_trace():
    table = VARIANTS["two digits"]
    assert coefficients(mlbn.learn_dag(table)) == coefficients(mlbn.learn_dag(table.iloc[:, ::-1]))


@pytest.mark.parametrize("table", [1 / X, -X], ids=["positive", "negative"])
def test_a_lower_tail_is_answered_in_the_users_units(table):
    fit = pickle.loads(pickle.dumps(mlbn.learn_dag(table, tail="lower", years=50)))
    power = -1 if table["a"][0] > 0 else 1
    assert coefficients(fit) == pytest.approx({e: c**power for e, c in WEIGHTS.items()}, rel=0.1)
    limits = table.quantile(0.1)[["a", "b"]]
    both = (table[["a", "b"]] < limits).all(axis=1).mean()
    assert fit.exceedance(limits, "all") == pytest.approx(both, rel=0.2)
    assert (fit.sample(20_000, rng=0)["a"] < limits["a"]).mean() == pytest.approx(0.1, abs=0.01)
    estimate, low, high = fit.return_levels(5).loc["a"]
    assert low < estimate < high < table["a"].quantile(0.05)
    assert np.allclose(fit.events, table)
    assert fit.diagnose(table).scores.iloc[0, 0] == pytest.approx(0.05, abs=0.01)
    with pytest.raises(ValueError, match="lower tail"):
        fit.explain(table.iloc[0])


def test_the_fit_has_the_networks_tail_dependence():
    chi = mlbn.learn_dag(noisy(10_000, 0.05)).tail_dependence()
    assert (chi - mlbn.tail_dependence(NET).astype(float)).abs().max(axis=None) < 0.1


@pytest.mark.parametrize("seed", range(6))
def test_without_noise_it_agrees_with_least_ratios(seed):
    table = mlbn.random_network(8, 0.4, seed).sample(1000, rng=seed)
    expected = dict(mlbn.estimate_network(table).weights)
    assert coefficients(mlbn.learn_dag(table)) == pytest.approx(expected)


@pytest.mark.parametrize("law", ["standard_cauchy", "random", "standard_normal", "poisson"])
@pytest.mark.parametrize("rows", [200, 3000])
def test_independent_columns_get_no_edge(law, rows):
    table = getattr(np.random.default_rng(rows), law)(size=(rows, 8))
    assert not mlbn.learn_dag(table).edges


def test_gaussian_directions_are_called_guesses():
    walk = np.random.default_rng(1).standard_normal((2000, 6)).cumsum(axis=1)
    assert mlbn.learn_dag(walk / walk.std(axis=0)).table["confidence"].max() < 0.8


@pytest.mark.parametrize("table", [X, NET.sample(500, rng=0)], ids=["noisy", "exact"])
@pytest.mark.parametrize("method", ["likelihood", "ease"])
def test_required_and_forbidden_edges(table, method):
    known = {"required": [("alone", "a"), ("c", "a")], "forbidden": mlbn.DAG([("d", "f")])}
    edges = set(mlbn.learn_dag(table, method, **known).edges)
    assert set(known["required"]) <= edges and ("d", "f") not in edges and ("e", "d") in edges


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (X[:20], {}, "too few rows"),
        (X.assign(b=3), {}, "'b' is constant"),
        (X, {"required": [("a", "b"), ("b", "a")]}, "no DAG has all"),
        (X, {"required": [("a", "a")]}, "no DAG has all"),
        (X, {"required": [("a", "b")], "forbidden": [("a", "b")]}, "both required and forbidden"),
        (X, {"forbidden": [("a", "z")]}, "'z', which is no column"),
        (X, {"required": ("a", "b")}, "list of edges"),
        (X, {"forbidden": None}, "forbidden is None"),
        (X, {"tail": "left"}, "tail"),
        (np.random.default_rng(0).random((40, 501)), {}, "limit is 500"),
    ],
)
def test_refusals(table, options, message):
    with pytest.raises((ValueError, TypeError), match=message):
        mlbn.learn_dag(table, **options)


def test_ease_orders_causes_first():
    order = mlbn.ease_order(noisy(20_000).iloc[:, ::-1])
    assert all(order.index(j) < order.index(i) for j, i in WEIGHTS)


def test_the_command(tmp_path):
    def learn(*options):
        command = [sys.executable, "-c", "from mlbn_nb.cli import main; main()", "learn", "x.csv"]
        return subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)

    X.to_csv(tmp_path / "x.csv", index=False)
    assert not learn("--dag", "--require", "alone", "e", "-o", "edges.csv").returncode
    assert set(mlbn.read_dag(tmp_path / "edges.csv").edges) == {*WEIGHTS, ("alone", "e")}
    assert "--tail needs --dag" in learn("--tail", "lower").stderr
    assert "likelihood, ease" in learn("--dag", "--method", "qtree").stderr


def test_a_river_that_runs_dry_never_falls_below_zero():
    fit = mlbn.learn_dag((1 / X).where(X.rank(pct=True) < 0.95, 0), tail="lower")
    assert fit.exceedance({"a": -1}) == fit.exceedance({"a": 0, "b": 1}, "all") == 0
    assert fit.exceedance({"a": 0, "b": 1}) == fit.exceedance({"b": 1}) > 0


@pytest.mark.parametrize("start", [pd.Timedelta(0), pd.Timestamp("2020", tz="Asia/Tokyo")])
def test_durations_and_times_are_taken_in_seconds(start):
    table = (600 * np.log(X)).mask(GAPS < 0.05).apply(lambda x: start + pd.to_timedelta(x, "s"))
    fit = mlbn.learn_dag(table)
    assert coefficients(fit) == pytest.approx(
        {e: 600 * np.log(c) for e, c in WEIGHTS.items()}, abs=60
    )
    assert fit.diagnose(table).scores.iloc[0, 0] == pytest.approx(0.05, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_a_cause_that_was_read_for_a_third_of_the_record_leaves_no_stand_in(seed):
    net = mlbn.MaxLinearNetwork({("p", "a"): 10, ("p", "b"): 2, ("p", "c"): 4, ("r", "p"): 3})
    table = net.sample(3000, rng=seed) * np.random.default_rng(seed).lognormal(0, 0.15, (3000, 5))
    table.loc[1000:, "p"] = np.nan
    assert set(mlbn.learn_dag(table).edges) == set(net.edges)


def test_the_plot_of_a_lower_tail_shows_the_least_readings():
    table = 1 / X
    readings, model = (
        mlbn.learn_dag(table, tail="lower").plot_flows(table, "a", rng=0).axes[0].lines
    )
    assert readings.get_ydata()[-1] == pytest.approx(table["a"].min())
    assert np.allclose(readings.get_ydata()[:-30], model.get_ydata()[:-30], rtol=0.2)


def test_records_that_never_overlap_get_a_warning():
    table = X.assign(a=X["a"][:700], b=X["b"][700:])
    with pytest.warns(UserWarning, match=r"1 pair.*'[ab]', '[ab]'.*fewer than 10 rows"):
        sure = mlbn.learn_dag(table).table.query("confidence > 0.5")
    assert set() < set(zip(sure["source"], sure["target"], strict=True)) <= set(WEIGHTS)


@pytest.mark.parametrize("rows", [1000, 3000])
@pytest.mark.parametrize("seed", range(4))
def test_a_close_copy_of_a_parent_is_no_sure_stand_in(seed, rows):
    net = mlbn.MaxLinearNetwork({("p", "a"): 30, ("p", "b"): 2, ("p", "c"): 4, ("r", "p"): 3})
    table = net.sample(rows, rng=seed) * np.random.default_rng(seed).lognormal(0, 0.15, (rows, 5))
    table.loc[1000:, "p"] = np.nan
    sure = mlbn.learn_dag(table).table.query("confidence >= 0.8")
    assert set(zip(sure["source"], sure["target"], strict=True)) <= set(net.edges)


def test_delays_in_whole_minutes_may_be_negative():
    assert set(mlbn.learn_dag((3 * np.log(X)).round()).edges) == set(WEIGHTS)


@pytest.mark.parametrize("step", ["D", "h"])
def test_times_on_different_days_are_refused_with_advice_that_works(step, recwarn):
    start = pd.Series(pd.date_range("2020", periods=len(X), freq=step))
    delays = (600 * np.log(X)).mask(GAPS < 0.05)
    table = delays.apply(lambda x: start + pd.to_timedelta(x, "s"))
    with pytest.raises(ValueError, match="its own start"):
        mlbn.learn_dag(table)
    assert set(mlbn.learn_dag(table.sub(start, axis=0)).edges) == set(WEIGHTS)
    assert not recwarn


def test_a_duration_among_numbers_is_refused_with_its_conversion():
    with pytest.raises(ValueError, match=r"'a'.*total_seconds"):
        mlbn.learn_dag(X.assign(a=pd.to_timedelta(X["a"], "s")))
