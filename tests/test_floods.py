"""The fitted model: tail dependence, return levels, joint floods, origins and forecasts."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from mlbn_nb.events.readings import as_flows
from mlbn_nb.events.simulation import KINDS, simulate_river
from mlbn_nb.files.datasets import load_danube
from mlbn_nb.floods import explain_flood
from mlbn_nb.graph import DAG
from mlbn_nb.joint_extremes import at_level, empirical_tail_dependence, plot_tail_dependence
from mlbn_nb.learning import fit_river, learn_tree
from mlbn_nb.model import MaxLinearNetwork, frechet
from mlbn_nb.model.gallery import diamond
from mlbn_nb.trek_rule import tail_dependence
from mlbn_nb.widgets.learning import ThresholdExplorer

SCALES = {"d": 60, "a": 30, "c": 40, "b": 100}
NET = MaxLinearNetwork(
    {("a", "c"): 2, ("b", "c"): 0.5, ("c", "d"): 1.3},
    list(SCALES),
    {gauge: frechet(2.5, scale) for gauge, scale in SCALES.items()},
)


def test_tail_dependence_with_missing_values_worked_by_hand():
    a = np.arange(1.0, 11)
    table = pd.DataFrame(
        {"a": a, "same": a**2, "reversed": a[::-1], "part": np.where(a < 10, a, np.nan)}
    )
    chi = empirical_tail_dependence(table, 0.7)  # floods: a at 8, 9, 10; part at 7, 8, 9
    assert chi["a"].tolist() == [1, 1, 0, 2 / 2.5] and chi.equals(chi.T)
    with pytest.raises(ValueError, match="level"):
        empirical_tail_dependence(table, 90)


def test_the_plot_and_the_explorer_match_gauges_by_name():
    X = NET.sample(20_000, rng=0)[["a", "b", "c", "d"]]
    model, data = plot_tail_dependence(X, NET).axes[2].lines[1].get_data()
    assert data == pytest.approx(model, abs=0.03)
    explorer = ThresholdExplorer(X, NET)
    explorer.level.value = 0.5
    assert "10000 floods" in explorer.shown.lines[0] and "0.00" in explorer.shown.lines[1]


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_fit_recovers_the_shares_and_the_noise(noise):
    X = NET.sample(20_000, rng=0) * np.random.default_rng(0).lognormal(0, noise, (20_000, 4))
    fit, chi = fit_river(X, NET), tail_dependence(NET)
    assert dict(fit.weights) == pytest.approx({e: chi.loc[e] for e in NET.edges}, abs=0.05)
    assert fit.noise == pytest.approx(2.5 * noise, abs=0.1)  # on the common scale
    assert fit.margins["shape"].tolist() == pytest.approx([1 / 2.5] * 4, abs=0.2)
    assert fit.network.sample(50_000, rng=0).median().tolist() == pytest.approx(
        [1 / np.log(2)] * 4, rel=0.03
    )


@pytest.mark.parametrize("kind", KINDS)
def test_simulated_events_are_like_the_data(kind):
    made_up = simulate_river(8, 2000, kind, units=True, missing=0.2, rng=0)
    events = made_up.events.assign(G1=lambda t: t["G1"] - t["G1"].median())
    fit = fit_river(events, made_up.river)
    simulated = fit.sample(50_000, rng=0)
    for level in 0.7, 0.9, 0.98:
        assert (simulated > events.quantile(level)).mean().tolist() == pytest.approx(
            [1 - level] * 8, rel=0.25
        )
    chi, seen = (empirical_tail_dependence(table, 0.95) for table in (simulated, events))
    assert abs(chi - seen).mean(axis=None) < 0.04 and (simulated["G1"] < 0).any()
    assert np.allclose(chi, at_level(fit.tail_dependence(), 0.95), atol=0.04)
    assert fit.plot_flows(events, "G3").axes[0].get_title() == "G3" and fit.sample(0).shape == (
        0,
        8,
    )


@pytest.mark.parametrize("level", [0.99, 0.999])
def test_rare_joint_floods_fade_as_gaussian_ones_do(level):
    law = stats.multivariate_normal(cov=[[1, 0.7], [0.7, 1]], seed=0)
    fit = fit_river(pd.DataFrame(law.rvs(50_000)), DAG(nodes=[0, 1]))
    exact = law.cdf([stats.norm.isf(level)] * 2) / (1 - level)
    assert fit.tail_dependence(level).loc[0, 1] == pytest.approx(exact, abs=0.04)
    assert fit.tail_dependence().loc[0, 1] > exact + 0.08


def test_rare_joint_floods_of_a_max_linear_network_do_not_fade():
    fit = fit_river(NET.sample(50_000, rng=0), NET)
    assert np.allclose(fit.tail_dependence(0.9999), tail_dependence(NET), atol=0.04)


def test_a_forecast_adds_tributaries_that_never_flooded_together():
    rng = np.random.default_rng(0)
    events = pd.DataFrame(rng.lognormal(0, 1, (1000, 2)), columns=["left", "right"])
    events["below"] = events.sum(axis=1) * rng.lognormal(0, 0.03, 1000)
    low, _, high = learn_tree(events).explain({"left": 40, "right": 3}, n=1).forecast("below")
    assert 36 < low < 43 < high < 50


def test_the_edges_from_water_levels_do_not_depend_on_the_datum():
    made_up = simulate_river(12, 500, rng=1)
    depths = (made_up.events / made_up.events.mean()) ** 0.5
    low, high = (learn_tree(depths + datum).table for datum in (5, np.arange(12) * 30 + 100))
    pd.testing.assert_frame_equal(low, high)
    true = set(made_up.river.edges)
    from_flows = len(true & set(learn_tree(made_up.events).edges))
    assert len(true & set(zip(low["source"], low["target"], strict=True))) >= from_flows - 1


@pytest.fixture(scope="module")
def humid():
    return learn_tree(simulate_river(6, 1500, rng=0).events, years=50)


@pytest.mark.parametrize("levels", [[0.9, 0.99, 0.5], [0.995] * 6, [0.96, 0.1], [0.999, 0.9]])
def test_joint_exceedances_are_those_of_plain_simulation(humid, levels):
    limits = pd.Series(
        {g: humid.events[g].quantile(q) for g, q in zip(humid.events, levels, strict=False)}
    )
    passed = humid.sample(600_000, rng=0)[limits.index] > limits
    for how in "any", "all":
        expected = getattr(passed, how)(axis=1).mean()
        assert humid.exceedance(limits, how) == pytest.approx(
            expected, rel=0.02 + 4 / (6e5 * expected) ** 0.5
        )


@pytest.fixture(scope="module")
def alike_until_floods():
    """Four gauges that agree at ordinary levels far more than their tail dependence says."""
    scores = np.random.default_rng(0).multivariate_normal(np.zeros(4), 0.6 + 0.4 * np.eye(4), 600)
    fit = fit_river(pd.DataFrame(np.exp(scores)), DAG(nodes=range(4)))
    return fit, fit.sample(400_000, rng=1)


@pytest.mark.parametrize("how", ["any", "all"])
@pytest.mark.parametrize("first, rest", [(0.96, 0.7), (0.99, 0.8), (0.997, 0.6), (0.93, 0.93)])
def test_a_flood_beside_ordinary_limits_is_as_likely_as_in_samples(
    alike_until_floods, how, first, rest
):
    fit, sample = alike_until_floods
    limits = {g: sample[g].quantile(rest if g else first) for g in sample}
    expected = getattr(sample > pd.Series(limits), how)(axis=1).mean()
    assert fit.exceedance(limits, how) == pytest.approx(expected, rel=0.1)


@pytest.mark.parametrize("how", ["any", "all"])
def test_higher_limits_are_passed_less_often_in_a_short_record(how):
    fit = learn_tree(simulate_river(5, 15, rng=0).events)
    limits = fit.sample(50_000, rng=1).quantile(np.arange(0.88, 0.975, 0.01))
    assert (np.diff([fit.exceedance(row, how) for _, row in limits.iterrows()]) <= 0).all()


def test_very_rare_and_certain_exceedances(humid):
    rare = humid.return_levels(10_000)["estimate"]
    each = -np.log1p(-1e-4) * 50 / 1500
    assert humid.exceedance(rare[:1]) == pytest.approx(each)
    assert each**2 < humid.exceedance(rare, "all") < each < humid.exceedance(rare) < 6 * each
    assert humid.exceedance({"G1": -5, "G2": -5}, "all") == pytest.approx(1, abs=1e-3)
    assert humid.exceedance({"G1": -5, "G2": 1e9}) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.exceedance({}), "at least one gauge"),
        (lambda fit: fit.exceedance({"G9": 1}), "'G9' is not a node"),
        (lambda fit: fit.exceedance({"G1": "high"}), "limit of 'G1'"),
        (lambda fit: fit.exceedance({"G1": 1}, "both"), "choose from"),
        (lambda fit: fit.return_levels(1), "more than one year"),
        (lambda fit: learn_tree(fit.events).return_levels(10), "years="),
        (lambda fit: fit.diagnose(fit.events.drop(columns="G2")), "G2"),
    ],
)
def test_questions_that_cannot_be_answered(humid, call, message):
    with pytest.raises(ValueError, match=message):
        call(humid)


@pytest.mark.parametrize("shape", [-0.1, 0.1, 0.4])
def test_return_level_intervals_hold_the_truth(shape):
    law, rng, held, ratios = stats.genpareto(shape), np.random.default_rng(0), [], []
    truth = law.isf(-np.log1p(-1 / 100) / 10)  # ten events a year
    for _ in range(40):
        fit = fit_river({"a": law.rvs(500, random_state=rng)}, DAG(nodes="a"), years=50)
        estimate, low, high = fit.return_levels(100).loc["a"]
        held.append(low < truth < high), ratios.append(estimate / truth)
    assert np.mean(held) >= 0.85 and 0.8 < np.median(ratios) < 1.2


def test_the_danubes_hundred_year_floods(shared_data):
    danube = load_danube(shared_data / "rivers", download=False)
    levels, maxima = (
        learn_tree(danube.events).return_levels(100),
        danube.events.groupby("year").max(),
    )
    gev = maxima.apply(
        lambda x: stats.genextreme.isf(
            0.01, *stats.genextreme.fit(x, -0.1, loc=x.median(), scale=x.std())
        )
    )
    assert gev.between(levels["low"], levels["high"]).mean() >= 0.9


def test_a_fit_forecasts_unseen_floods(humid):
    fresh = simulate_river(6, 1500, rng=0).events
    largest = fresh.rank().mean(axis=1).nlargest(15).index
    fit = learn_tree(fresh.drop(largest))
    held = [
        fit.explain(event.drop(g), n=1).forecast(g, [0.05, 0.95]).searchsorted(event[g]) == 1
        for _, event in fresh.loc[largest].iterrows()
        for g in fresh
    ]
    assert 0.8 <= np.mean(held) < 1
    flood = pickle.loads(pickle.dumps(humid.explain(fresh.loc[0].drop("G1"), rng=0)))
    assert flood.flows["G1"].median() == pytest.approx(flood.forecast("G1")[0.5], rel=1e-3)


def test_a_fit_finds_the_origin():
    fit = fit_river(NET.sample(3000, rng=0), NET)
    for source, size in {"a": 300, "b": 1200, "d": 800}.items():
        assert fit.explain(NET.outcome(SCALES | {source: size}), rng=0).origins().index[0] == source


def test_a_dry_gauge_is_anywhere_among_its_dry_readings():
    rng = np.random.default_rng(0)
    creek = (rng.normal(size=2000) - stats.norm.ppf(0.6)).clip(0)  # dry in 60% of events
    fit = fit_river({"creek": creek}, DAG(nodes=["creek"]))
    assert fit.common_scale({"creek": 0})["creek"] == pytest.approx(-1 / np.log(0.6), rel=0.06)
    flood = fit.explain({"creek": 0}, rng=0)
    assert (flood.flows["creek"] == 0).mean() > 0.95 and flood.table["change"].item() == 0
    assert flood.adjusted["creek"] == pytest.approx(1, abs=0.05)  # the mode, below the bound


def test_a_diagnosis_notices_other_data(humid):
    assert np.allclose(*humid.diagnose().scores.to_numpy()[:4].T, atol=0.06)
    rng = np.random.default_rng(0)
    scores = humid.diagnose(2 * humid.events.apply(rng.permutation)).scores["value"]
    assert scores.iloc[0] > 0.15 and scores.iloc[2] > 0.2 and scores.iloc[3] < 0.7


def test_a_diagnosis_notices_a_wrong_river():
    made_up = simulate_river(12, 500, rng=0)
    gauges = list(made_up.events)
    names = dict(zip(gauges, gauges[5:] + gauges[:5], strict=True))
    rivers = (
        made_up.river,
        DAG([(names[j], names[i]) for j, i in made_up.river.edges]),
        DAG([(i, j) for j, i in made_up.river.edges]),
    )
    true, scrambled, backwards = (
        np.divide(*fit_river(made_up.events, river).diagnose().scores.iloc[-1]) for river in rivers
    )
    assert true > 0.8 and scrambled < 0.5 and backwards < 0.6 * true


@pytest.mark.parametrize("missing", [0, 0.3])
def test_ordinary_simulated_events_are_as_dependent_as_real_ones(missing):
    rng, R = np.random.default_rng(0), np.kron(np.eye(2), [[1, 0.7], [0.7, 1]])
    table = pd.DataFrame(np.exp(rng.multivariate_normal(np.zeros(4), R, 3000)))
    fit = fit_river(table.mask(rng.random(table.shape) < missing), DAG(nodes=range(4)))
    spearman = 6 / np.pi * np.arcsin(R / 2)
    assert np.allclose(fit.sample(20_000, rng=0).corr("spearman"), spearman, atol=0.06)
    both = 1 / 4 + np.arcsin(0.7) / (2 * np.pi)  # Sheppard's formula
    assert fit.exceedance({0: 1, 1: 1}, "all") == pytest.approx(both, abs=0.02)
    assert fit.exceedance({0: 1, 1: 1, 2: 1e6}, "any") == pytest.approx(1 - both, abs=0.02)


@pytest.mark.parametrize("below", [0.05, 0.5, 1])
def test_levels_that_go_negative_give_the_edges_of_any_other_datum(below):
    depths = simulate_river(8, 500, rng=1).events ** 0.5
    sunk = learn_tree(depths - depths.quantile(below)).table
    pd.testing.assert_frame_equal(sunk, learn_tree(depths + 1000).table)


def test_the_forecast_of_a_negative_level_is_about_as_narrow_as_its_error():
    rng = np.random.default_rng(0)
    upper = rng.gamma(4, size=1000) - 10
    levels = pd.DataFrame({"upper": upper, "lower": upper + rng.normal(0, 0.2, 1000)})
    low, _, high = learn_tree(levels).explain({"upper": 0}, n=1).forecast("lower")
    assert low < 0 < high and high - low < 2 * (2 * 1.645 * 0.2)


def test_a_thousand_max_linear_events_hardly_fade():
    net = MaxLinearNetwork({(k, (k - 1) // 2): 0.8 for k in range(1, 20)})
    assert np.mean([fit_river(net.sample(1000, rng=k), net).fading for k in range(4)]) < 0.15


def test_a_level_above_a_datum_is_no_surer_than_a_flow():
    rng = np.random.default_rng(0)
    streams = pd.DataFrame(rng.lognormal(size=(2000, 1)) * rng.lognormal(0, 0.7, (2000, 2)))
    assert (learn_tree(500 + streams).table["confidence"] < 0.8).all()


@pytest.mark.parametrize("readings", [{"a": 70, "b": 250, "d": 190}, {"c": 90, "d": 100}, {}])
def test_the_posterior_is_that_of_weighed_simulation(readings):
    X = NET.sample(200_000, rng=0)
    errors = np.log(pd.Series(readings, dtype=float) / X[list(readings)]) / 0.2
    weight = ((1 + errors**2 / 4) ** -2.5).prod(axis=1)
    flood = explain_flood(NET, readings, 0.2, n=20_000, rng=0)
    for source, c in {"a": 2.6, "b": 0.65, "d": 1}.items():
        drove = np.isclose(X["d"], c * X[source]) if c != 1 else X["d"] > 1.3001 * X["c"]
        assert flood.origins()[source] == pytest.approx(np.average(drove, weights=weight), abs=0.02)
    expected = np.average(np.log(X), axis=0, weights=weight)
    assert np.log(flood.flows).mean().tolist() == pytest.approx(expected, abs=0.02)


def test_exact_conditioning_accepts_every_adjusted_event():
    made_up = simulate_river(12, 300, "arid", dams=0.2, missing=0.3, decimals=0, rng=2)
    fit = learn_tree(made_up.events)
    for _, readings in made_up.events[-30:].iterrows():
        adjusted = fit.explain(readings, n=1).adjusted
        assert adjusted.index.equals(readings.dropna().index)
        assert np.allclose(fit.network.sample(1, given=adjusted, rng=0)[adjusted.index], adjusted)


def test_possible_readings_stay_and_a_jammed_gauge_is_outvoted():
    exact = NET.outcome({"a": 500, "b": 100, "c": 50, "d": 50}).astype(float)
    assert (explain_flood(NET, exact, 0.03).table["change"] == 0).all()
    flood = explain_flood(NET, {**exact, "c": 300}, 0.03, rng=0)
    assert flood.adjusted.to_dict() == pytest.approx(exact.to_dict())
    assert flood.origins().index[0] == "a" and "★" in flood.draw().svg()


def test_two_parents_that_tie_are_told_apart():
    adjusted = explain_flood(NET, {"a": 500, "b": 2000, "c": 990}, 0.03).adjusted
    assert len(NET._context(adjusted).classes) == 2


def test_forecasts_cover_as_often_as_they_say():
    X = NET.sample(150, rng=1) * np.exp(0.1 * np.random.default_rng(1).standard_t(4, (150, 4)))
    floods = (explain_flood(NET, x.drop("c"), 0.1, n=300, rng=0) for _, x in X.iterrows())
    low, high = np.transpose([flood.forecast("c", [0.1, 0.9]) for flood in floods])
    assert X["c"].between(low, high).mean() == pytest.approx(0.8, abs=0.09)


@pytest.mark.parametrize(
    ("net", "readings", "message"),
    [
        (diamond(), {1: 2}, "1 flows into each of"),
        (NET, {"a": -999}, "reading of 'a'"),
        (NET, {"z": 1}, "'z' is not a node"),
        (NET, {"a": 0}, "'a' reads 0"),
    ],
)
def test_readings_that_cannot_be_explained(net, readings, message):
    with pytest.raises(ValueError, match=message):
        explain_flood(net, readings, 0.1)


def test_a_flow_among_water_levels_is_not_rated():
    flows = np.random.default_rng(0).lognormal(size=(3, 500))
    rated = as_flows(np.vstack([flows[:1], 100 + flows[1:] ** 0.5]))
    assert np.array_equal(rated[0], flows[0]) and rated[1:].min() < 1
