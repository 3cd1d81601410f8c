"""Essential graphs and Markov classes against brute force."""

import json
import math
from collections import Counter, defaultdict
from itertools import combinations, islice

import pytest
from scipy import stats

import mlbn_nb as mlbn


@pytest.fixture(scope="module")
def classes():
    """The DAGs on four nodes, grouped by their d-separations."""
    groups = defaultdict(list)
    for G in mlbn.all_dags(4):
        groups[mlbn.independences(G, "d")].append(G)
    assert len(groups) == 185
    return list(groups.values())


def test_every_class_on_four_nodes(classes):
    for members in classes:
        shared = set.intersection(*(set(G.edges) for G in members))
        for G in members:
            essential = mlbn.essential_graph(G)
            assert essential.directed == shared
            assert essential.undirected == {frozenset(e) for e in G.edges if e not in shared}
        assert mlbn.markov_class_size(G) == len(members)
        assert Counter(mlbn.markov_class(G)) == Counter(members)
        assert mlbn.is_markov_equivalent(G, members[0])
        assert mlbn.why_not_equivalent(G, members[0]) is None


def test_the_reason_names_a_statement_on_which_they_differ(classes):
    for first, second in combinations(classes, 2):
        G, H = first[0], second[-1]
        statement = mlbn.why_not_equivalent(G, H).statement
        assert mlbn.is_separated(G, *statement) != mlbn.is_separated(H, *statement)


def test_small_cases():
    assert mlbn.essential_graph(mlbn.DAG([(1, 3), (2, 3), (3, 4)])).undirected == set()
    assert mlbn.essential_graph(mlbn.DAG([("u", "v")])).undirected == {frozenset("uv")}
    diamond = mlbn.diamond()
    assert not mlbn.is_markov_equivalent(diamond, diamond.to_networkx().reverse())
    assert "node 5" in str(mlbn.why_not_equivalent(diamond, mlbn.DAG(diamond, [5])))


def test_listing_larger_classes():
    for seed in range(25):
        G = mlbn.random_dag(7, 0.75, rng=seed)
        members = list(islice(mlbn.markov_class(G), 300))
        assert len(set(members)) == min(300, mlbn.markov_class_size(G))
        assert all(mlbn.unshielded_colliders(H) == mlbn.unshielded_colliders(G) for H in members)


def test_a_huge_class_is_lazy_and_exact():
    G = mlbn.complete_dag(30)
    assert mlbn.markov_class_size(G) == math.factorial(30)
    for H in next(mlbn.markov_class(G)), *mlbn.sample_markov_class(G, 2, rng=0):
        assert mlbn.skeleton(H) == mlbn.skeleton(G)


def test_sampling_is_uniform_and_seeded():
    G = mlbn.DAG([(1, 2), (1, 3), (2, 3), (2, 4), (3, 4), (4, 5), (6, 7)])
    draws = mlbn.sample_markov_class(G, 2000, rng=0)
    assert set(draws) == set(mlbn.markov_class(G))
    assert stats.chisquare(list(Counter(draws).values())).pvalue > 0.01
    assert draws[:20] == mlbn.sample_markov_class(G, 20, rng=0)


def test_real_networks(shared_data):
    reference = json.loads((shared_data / "networks" / "reference.json").read_text())
    assert reference
    for name, known in reference.items():
        G = mlbn.read_dag(shared_data / "networks" / f"{name}.csv")
        assert (len(G.nodes), len(G.edges)) == (known["nodes"], known["edges"])
        assert len(mlbn.essential_graph(G).undirected) == known["reversible_edges"]
        assert mlbn.markov_class_size(G) == known["class_size"]
        (member,) = mlbn.sample_markov_class(G, 1, rng=0)
        assert mlbn.unshielded_colliders(member) == mlbn.unshielded_colliders(G)
