"""Conditional samples, root causes and refusals."""

import numpy as np
import pandas as pd
import pytest
from definitions import networks
from hypothesis import given
from scipy import stats

import mlbn_nb as mlbn

WEIGHTS = {(1, 3): 1.0, (2, 3): 0.5, (3, 4): 1.5, (3, 5): 0.8, (2, 5): 1.3}


def resampling_pvalue(true, assumed, n=1500):
    """Redraw the hidden part of events from `true` as if from `assumed`, and compare the laws."""
    rng = np.random.default_rng(0)
    rows = true.sample(n, rng=rng)[[4, 5]].to_dict("records")
    patched = np.vstack([assumed.sample(1, given=row, rng=rng).to_numpy() for row in rows])
    fresh = true.sample(20_000, rng=rng).to_numpy()

    def features(X):
        return [*X.T[:3], *((X[:, a] / X[:, b]).round(8) for a in range(3) for b in (3, 4))]

    pairs = zip(features(patched), features(fresh), strict=True)
    return min(stats.ks_2samp(a, b).pvalue for a, b in pairs)


def network(laws):
    return mlbn.MaxLinearNetwork(WEIGHTS, range(1, 6), laws)


@pytest.mark.parametrize("law", [mlbn.frechet(1), mlbn.frechet(3), stats.lognorm(0.7)])
def test_resampling_reproduces_the_joint_law(law):
    assert resampling_pvalue(network(law), network(law)) > 0.001


def test_that_check_can_fail():
    assert resampling_pvalue(network(mlbn.frechet(3)), network(mlbn.frechet(2))) < 1e-5


def test_root_causes_are_calibrated():
    laws = [mlbn.frechet(1), stats.gamma(2), mlbn.frechet(3, 2), stats.lognorm(1), stats.expon()]
    net = network(laws)
    X = net.sample(1_000_000, rng=0)
    near = X[(abs(X[4] / 4 - 1) < 0.02)].head(1500)
    predicted = mlbn.root_causes(net, {4: 4.0}, rng=0)
    impacts = [mlbn.impact_graph(net, row) for row in near.to_dict("records")]
    for v in 4, 5:
        drivers = pd.Series([(G.parents(v) or [v])[0] for G in impacts]).value_counts(
            normalize=True
        )
        assert np.allclose(drivers.reindex(net.nodes, fill_value=0), predicted.loc[v], atol=0.04)
    for limit in 2.0, 2.5, 5.0:
        assert mlbn.exceedance(net, {5: limit}, {4: 4.0}) == pytest.approx(
            (near[5] > limit).mean(), abs=0.04
        )


@pytest.mark.parametrize("x", [1e-20, 1.0, 1e20])
@pytest.mark.parametrize("alpha", [3, 40])
def test_the_index_reaches_the_probabilities_at_any_scale(x, alpha):
    net = mlbn.MaxLinearNetwork({(1, 3): 1.1, (2, 3): 0.9}, [1, 2, 3], mlbn.frechet(alpha))
    odds = np.array([1.1, 0.9, 1]) ** alpha
    assert np.allclose(mlbn.root_causes(net, {3: x}, 3), odds / odds.sum())
    X = net.sample(20, given={3: x}, rng=0)
    assert (X[3] == x).all() and (1.1 * X[1] <= x * (1 + 1e-9)).all() and (X > 0).all(axis=None)
    for row in X.to_dict("records"):
        assert net.sample(1, given=row).iloc[0].to_dict() == row


def test_other_laws_far_in_the_tail():
    net = mlbn.MaxLinearNetwork({(1, 2): 1}, innovations=stats.lognorm(1))
    X = net.sample(4000, given={2: 1e-20}, rng=0)
    gaps = np.log(1e-20 / X[1][X[1] < 1e-20 * (1 - 1e-9)])
    assert len(gaps) == pytest.approx(2000, abs=150)
    assert gaps.mean() == pytest.approx(1 / np.log(1e20), rel=0.1)  # the normal's tail


@given(networks(7, [0.1, 0.3, 1.0, 7.0]))
def test_sampled_rows_are_accepted(net):
    for row in net.sample(4, rng=0).to_dict("records"):
        part = {v: row[v] for v in net.nodes[::2]}
        again = net.sample(1, given=part, rng=0).iloc[0]
        assert again[list(part)].to_dict() == part
        assert net.sample(1, given=again).iloc[0].to_dict() == again.to_dict()


def test_a_series_gives_values_not_nodes():
    given = pd.Series({4: 2.0, 5: 3.0})
    assert (mlbn.tent().sample(5, given=given)[[4, 5]] == given).all(axis=None)
    assert not mlbn.is_independent(mlbn.tent(), 2, 3, given)


@pytest.mark.parametrize(
    ("given", "error", "message"),
    [
        ({1: 5, 4: 2}, ValueError, "node 1 = 5 with node 4 = 2"),
        ({3: 2, 4: 2, 5: 2}, mlbn.CoincidenceError, "nodes 3, 4, 5"),
        ({3: 2.0, 4: 2.0, 5: 2.0}, mlbn.CoincidenceError, "probability zero"),
        ({4: 0}, ValueError, "node 4"),
        ({4: float("nan")}, ValueError, "node 4"),
        ({9: 1}, ValueError, "9 is not a node"),
        ([4], TypeError, "mapping"),
    ],
)
def test_refusals(given, error, message):
    net = mlbn.MaxLinearNetwork(dict.fromkeys([(1, 3), (1, 4), (2, 4), (2, 5)], 1))
    with pytest.raises(error, match=message):
        net.sample(1, given=given)


@pytest.mark.parametrize("law", [stats.uniform(), stats.pareto(2)])
def test_laws_without_a_positive_density_are_refused(law):
    net = network(law)
    for call in lambda: net.sample(1, given={4: 2}), lambda: mlbn.is_independent(net, 1, 2, 4):
        with pytest.raises(ValueError, match="positive density"):
            call()


@pytest.mark.parametrize("x", [1, 0.05, 1e-4, 1e-20])
def test_hidden_root_causes_at_any_scale(x):
    """In a unit chain, nodes 1 and 2 are equally likely to have driven node 2."""
    net = mlbn.MaxLinearNetwork(mlbn.chain(3), innovations=mlbn.frechet(3))
    assert mlbn.root_causes(net, {3: x}, 2, rng=0).loc[2, 1] == pytest.approx(0.5, abs=0.02)


def test_tied_parents_share_the_blame():
    causes = mlbn.root_causes(mlbn.MaxLinearNetwork({(1, 3): 1, (2, 3): 1}), {1: 5, 2: 5}, rng=0)
    assert np.allclose(causes.loc[3, [1, 2]], np.exp(-1 / 5) / 2, atol=0.02)


def test_exceedance_is_exact_or_refused():
    assert mlbn.exceedance(mlbn.chain(2), {2: 10**10 - 1}, {2: 10**10}) == 1
    assert mlbn.exceedance(mlbn.chain(2), {1: 3}, {2: 3}) == 0
    with pytest.raises(ValueError, match="too small"):
        mlbn.exceedance(network(mlbn.frechet(3)), {2: 1e120})
