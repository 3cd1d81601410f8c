"""Families, searches, checkpoints and the results on the open problems."""

import json
import subprocess
import sys
import time

import networkx as nx
import numpy as np
import pytest
from definitions import networks, questions
from hypothesis import given, settings

import mlbn_nb as mlbn
from mlbn_nb.cli import main


@pytest.mark.parametrize(
    ("family", "kind", "counts"),
    [
        (mlbn.all_dags, "labelled", [1, 1, 3, 25, 543]),
        (mlbn.all_dags, "ordered", [1, 1, 2, 8, 64, 1024]),
        (mlbn.all_dags, "unlabelled", [1, 1, 2, 6, 31, 302]),
        (mlbn.all_tdags, "labelled", [1, 1, 3, 19, 219, 4231]),
        (mlbn.all_tdags, "ordered", [1, 1, 2, 7, 40, 357]),
        (mlbn.all_tdags, "unlabelled", [1, 1, 2, 5, 16, 63, 318]),
    ],
)
def test_families_have_the_known_sizes(family, kind, counts):
    for n, count in enumerate(counts):
        assert len(set(family(n, kind))) == family(n, kind).count() == count


def test_unlabelled_dags_are_not_isomorphic():
    graphs = [G.to_networkx() for G in mlbn.all_dags(4, "unlabelled")]
    assert sum(nx.is_isomorphic(G, H) for G in graphs for H in graphs) == len(graphs)


def test_large_families_are_lazy():
    assert len(next(iter(mlbn.all_dags(10)))) == 10
    with pytest.raises(mlbn.BudgetError):
        mlbn.all_dags(11)


def test_generic_networks_cover_each_maxoid():
    family = mlbn.generic_networks([mlbn.complete_dag(4)])
    assert len({mlbn.independences(net, "critical") for net in family}) == family.count() == 9


def test_a_counterexample_is_shrunk_within_its_family():
    result = mlbn.search(
        lambda G: not mlbn.star_only_independences(G), mlbn.random_dags(8, 200, rng=0)
    )
    assert nx.is_isomorphic(result.counterexample.to_networkx(), mlbn.cassiopeia().to_networkx())
    result = mlbn.search(
        lambda G: not any(G.parents(v) and G.children(v) for v in G), mlbn.all_tdags(5)
    )
    assert len(result.counterexample.edges) == 3  # the chain alone is not transitive
    result = mlbn.search(lambda net: len(net.edges) < 2, mlbn.random_networks(5, 9, rng=0))
    assert sorted(result.counterexample.weights.values()) == [2, 3]


def test_a_sample_is_never_a_proof():
    family = mlbn.all_networks(mlbn.random_dags(3, 5, rng=0))
    assert mlbn.search(lambda G: True, family).status == "sampled"
    result = mlbn.search(lambda G: True, mlbn.all_dags(3))
    assert (result.status, result.checked) == ("exhaustive", 25)


def test_an_exception_comes_with_its_case():
    with pytest.raises(mlbn.ConjectureError, match="ZeroDivisionError") as caught:
        mlbn.search(lambda G: 1 / (len(G.edges) - 2) != 0, mlbn.all_dags(3))
    assert len(caught.value.case.edges) == 2
    with pytest.raises(mlbn.ConjectureError, match="True or False"):
        mlbn.search(lambda G: None, mlbn.all_dags(3))


def test_the_answer_is_the_same_here_in_workers_and_on_a_cluster():
    from distributed import Client

    family = mlbn.all_dags(4, "ordered")

    def conjecture(G):
        return len(G.edges) < 5

    def slow(G):  # slow enough that the search calls in its workers
        time.sleep(1.1 if len(G) == 4 and G.edges in [((1, 2),), ((1, 3),)] else 0)
        return conjecture(G)

    here = mlbn.search(conjecture, family, workers=1)
    assert here.status == "refuted" and mlbn.search(slow, family, workers=2) == here
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1"}
    with Client(dashboard_address=None, **options) as client:
        assert mlbn.search(conjecture, family, client=client) == here
        assert mlbn.search(lambda G: True, family, client=client).checked == 64


SEARCH = """
import os, time, mlbn_nb as mlbn
ALLOWED = frozenset("abcdef")
def conjecture(G):
    time.sleep(float(os.getenv("PAUSE")))
    print("tried", flush=True)
    return "a" in ALLOWED
family = mlbn.all_dags(4, "ordered")
print(mlbn.search(conjecture, family, workers=1, checkpoint="state.json").checked)
"""


def test_a_killed_search_resumes(tmp_path, monkeypatch):
    state, command = tmp_path / "state.json", [sys.executable, "-c", SEARCH]
    monkeypatch.setenv("PAUSE", "0.5")
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        for _ in range(4):
            process.stdout.readline()
        process.kill()
    done = json.loads(state.read_text())["checked"]
    monkeypatch.setenv("PAUSE", "0")
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).split()
    assert done > 0 and lines == ["tried"] * (64 - done) + ["64"]


def test_a_checkpoint_of_another_search_is_refused(tmp_path):
    def at_most(limit):
        return lambda G: len(G.edges) <= limit

    state, notes = tmp_path / "state.json", tmp_path / "notes.txt"
    for _ in range(2):
        assert mlbn.search(at_most(3), mlbn.all_dags(3), checkpoint=state).checked == 25
    stored = state.read_text()
    for conjecture, n in (at_most(2), 3), (at_most(3), 4), (lambda G: True, 3):
        with pytest.raises(ValueError, match="different search"):
            mlbn.search(conjecture, mlbn.all_dags(n), checkpoint=state)
    notes.write_text("mine")
    with pytest.raises(ValueError, match="not a checkpoint"):
        mlbn.search(at_most(3), mlbn.all_dags(3), checkpoint=notes)
    assert (state.read_text(), notes.read_text()) == (stored, "mine")


def test_the_inequalities_characterise_star_separation_on_five_nodes():
    rng = np.random.default_rng(0)
    for G in mlbn.all_dags(5, "unlabelled"):
        net = mlbn.MaxLinearNetwork({e: rng.lognormal() for e in G.edges}, G.nodes)
        S, separations = mlbn.tropical_covariance(net), mlbn.independences(G)
        for question in questions(G):
            breaking = mlbn.breaking_weights(G, *question)
            assert (breaking is None) == (question in separations)
            if breaking is None:
                assert not mlbn.broken_inequalities(S, *question)
            elif rng.random() < 0.2:
                assert mlbn.broken_inequalities(mlbn.tropical_covariance(breaking), *question)


@settings(max_examples=25)
@given(networks())
def test_results_on_tails_and_ranks(net):
    chi, S = mlbn.tail_dependence(net), mlbn.tropical_covariance(net)
    star = mlbn.kleene_star(net).astype(float)
    assert np.allclose(mlbn.tail_shares(net, chi), star.div(star.sum(axis=1), axis=0))
    for i, j, K in mlbn.independences(net):
        low, high = mlbn.tail_bounds(chi, i, j, K)
        assert low - 1e-12 <= chi.loc[i, j] <= high + 1e-12
    for i, j, K in list(mlbn.independences(net, "d"))[::7]:
        product = mlbn.tropical_matmul(*mlbn.covariance_factors(net, i, j, K))
        assert (product == S.loc[product.index, product.columns]).all(axis=None)


def test_shares_of_a_census_add_up():
    parts = [mlbn.check_reversals(6, share=k, of=3) for k in (1, 2, 3)]
    assert sum(part.labelled for part in parts) == 3_781_503
    assert not any(part.failures for part in parts)


def test_the_census_command(capsys):
    assert main(["census", "4"]) == 0 and main(["census", "12"]) == 1
    assert "dags=543, by_d=185, by_star=185, by_both=185" in capsys.readouterr().out


EDITS = [
    """
def f(G): return len(G.edges) <= f.k
f.k = {}
""",
    """
class A:
    def ok(s, G): return len(G.edges) <= {}
class B(A):
    def __call__(s, G): return s.ok(G)
f = B()
""",
    """
class A:
    __slots__ = 'k'
    def __call__(s, G): return len(G.edges) <= s.k
f = A(); f.k = {}
""",
    """
import types
m = types.ModuleType('mine'); m.__file__ = 'mine.py'; m.ok = lambda G: len(G.edges) <= {}
f = lambda G: m.ok(G)
""",
    """
import networkx as nx, threading
H, lock = nx.path_graph({}), threading.Lock()
f = lambda G: bool(lock) and len(G.edges) <= len(H.edges)
""",
]


@pytest.mark.parametrize("source", EDITS, ids=range(len(EDITS)))
def test_a_checkpoint_notices_edits_and_only_edits(source, tmp_path):
    def conjecture(limit):
        exec(source.format(limit), namespace := {"__name__": "__main__"})
        return namespace["f"]

    first, state = conjecture(5), tmp_path / "state.json"
    for same in first, first, conjecture(5):
        assert mlbn.search(same, mlbn.all_dags(3), checkpoint=state).checked == 25
    with pytest.raises(ValueError, match="different search"):
        mlbn.search(conjecture(1), mlbn.all_dags(3), checkpoint=state)


def test_one_graph_has_many_pieces_of_weights():
    family = mlbn.all_networks([mlbn.complete_dag(4)], [1, 2, 3])
    assert len({tuple(net.weights.values()) for net in family}) == family.count() == 3**6
    assert max(len(list(family.piece(k))) for k in range(family.pieces)) == 1
    assert mlbn.search(lambda G: True, list(mlbn.random_dags(4, 3))).status == "sampled"
