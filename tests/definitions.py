"""Slow transcriptions of the definitions, and random cases to hold the library against them."""

import math
from fractions import Fraction
from itertools import combinations, pairwise, permutations

import networkx as nx
from hypothesis import strategies as st

import mlbn_nb as mlbn

TIED = [Fraction(1, 2), 1, 1, 2, 3]


@st.composite
def networks(draw, most=6, weights=TIED):
    """Small networks, full of ties, whose labels are in no topological order."""
    n = draw(st.integers(2, most))
    order = draw(st.permutations(range(n)))
    edges = [pair for pair in combinations(order, 2) if draw(st.booleans())]
    return mlbn.MaxLinearNetwork({e: draw(st.sampled_from(weights)) for e in edges}, range(n))


def as_floats(net, scale=1.0):
    """The same network in floats; `scale` changes each node's units, and so no decision."""
    weights = {(u, v): float(w) * scale ** (v - u) for (u, v), w in net.weights.items()}
    return mlbn.MaxLinearNetwork(weights, net.nodes)


def subsets(items):
    items = list(items)
    return (set(c) for size in range(len(items) + 1) for c in combinations(items, size))


def questions(G):
    for i, j in combinations(G.nodes, 2):
        yield from ((i, j, K) for K in subsets(set(G.nodes) - {i, j}))


def terms(A):
    n = len(A)
    return [math.prod(A[i][s[i]] for i in range(n)) for s in permutations(range(n))]


def singular(A):
    found = terms(A)
    return max(found) == 0 or found.count(max(found)) > 1


def rank(A):
    m, n = len(A), len(A[0])
    return max(
        r
        for r in range(min(m, n) + 1)
        for rows in combinations(A, r)
        for columns in combinations(range(n), r)
        if not singular([[row[j] for j in columns] for row in rows])
    )


def path_weights(net, source, target):
    paths = nx.all_simple_paths(net.to_networkx(), source, target)
    return {tuple(p): math.prod(net.weights[e] for e in pairwise(p)) for p in paths}


def star(net):
    """star[i, j] is the heaviest path from j to i."""
    return {
        (i, j): Fraction(max(path_weights(net, j, i).values(), default=0)) for i in net for j in net
    }


def connects(G, path, K, criterion):
    triples = zip(path, path[1:], path[2:], strict=False)
    colliders = {v for u, v, w in triples if (u, v) in G.edges and (w, v) in G.edges}
    above = set(K).union(*(nx.ancestors(G.to_networkx(), k) for k in K))
    is_open = colliders <= above and not (set(path) - colliders) & set(K)
    return is_open and (criterion == "d" or len(colliders) <= 1)


def separated(G, i, j, K, criterion):
    paths = nx.all_simple_paths(G.to_networkx().to_undirected(), i, j)
    return not any(connects(G, path, K, criterion) for path in paths)


def critical_edges(c, nodes, K):
    return {
        (j, i)
        for j, i in permutations(nodes, 2)
        if c[i, j] > max((c[i, k] * c[k, j] for k in K - {i, j}), default=0)
    }


def shapes(edges, nodes, i, j, K):
    """The edge lists of all five shapes between i and j."""
    free = set(nodes) - K - {i, j}
    found = [[(i, j)], [(j, i)], *([(p, i), (p, j)] for p in free)]
    for k in K:
        left = [(i, [(i, k)]), *((p, [(p, i), (p, k)]) for p in free)]
        right = [(j, [(j, k)]), *((q, [(q, j), (q, k)]) for q in free)]
        found += [a + b for p, a in left for q, b in right if p != q]
    return [shape for shape in found if edges.issuperset(shape)]


def effective(c, shape, K):
    def M(k, l):
        return max(c[k, l], *(c[k, j] * c[i, l] / c[i, j] for j, i in shape))

    cycles = (cycle for size in range(2, len(K) + 1) for cycle in permutations(K, size))
    return all(math.prod(M(cy[t - 1], cy[t]) for t in range(len(cy))) < 1 for cy in cycles)
