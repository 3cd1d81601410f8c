"""Graphs from lists of edges and from the formats that networkx writes."""

import csv
import io
import json
from fractions import Fraction

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlbn_nb.files.graphs import read_dag
from mlbn_nb.files.names import guarded, read_name
from mlbn_nb.graph import DAG
from mlbn_nb.model import MaxLinearNetwork

pytestmark = pytest.mark.filterwarnings("error")

WEIGHTS = {("NA", "007"): 0.5, ("1.0", "007"): 1234.5, ("007", "Mühldorf"): 2.0}
EDGES = "NA,007\n1.0,007\n007,Mühldorf\n"
WEIGHTED = "NA,007,0.5\n1.0,007,1234.5\n007,Mühldorf,2\n"


@pytest.fixture
def read(tmp_path):
    def read(text, suffix=".csv", **options):
        (file := tmp_path / f"g{suffix}").write_bytes(text.encode())
        return read_dag(file, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        EDGES,
        EDGES.replace(",", " "),
        "# a river\n" + EDGES.replace(",", "\t"),
        "A river\n\n" + EDGES,
        "\ufeffsource,target\r\n" + EDGES.replace("\n", "\r\n"),
        "Exported,today\n\nFrom , To\n" + EDGES,
        "upstream_gauge,downstream_gauge\n" + EDGES,
        "child,parent\n007,NA\n007,1.0\nMühldorf,007",
        '"","from","to"\n"1","NA","007"\n"2","1.0","007"\n"3","007","Mu\u0308hldorf"',
        "source,target,km\n" + WEIGHTED,
        "source,target,weight\n" + EDGES,
        EDGES + EDGES,
    ],
)
def test_lists_without_weights(read, text):
    graph = read(text)
    assert type(graph) is DAG and graph.edges == tuple(WEIGHTS)


@pytest.mark.parametrize(
    "text",
    [
        WEIGHTED,
        "one,other,Weight\n" + WEIGHTED,
        "source,target,weight,stability\n" + WEIGHTED.replace("\n", ",0.9\n"),
        "source;target;weight\nNA;007;0,5\n1.0;007;1.234,5\n007;Mühldorf;2",
        "weight,target,source\n5e-1,007,NA\n1234.5,007,1.0\n2,Mühldorf,007",
        WEIGHTED + WEIGHTED,
    ],
)
def test_lists_with_weights(read, text):
    net = read(text)
    assert isinstance(net, MaxLinearNetwork) and net.weights == WEIGHTS


def test_whole_numbers_and_fractions_stay_exact(read):
    net = read("a,b,1/3\nb,c,3")
    assert net.is_exact and net.weights == {("a", "b"): Fraction(1, 3), ("b", "c"): 3}


@pytest.mark.parametrize(
    ("text", "first", "count"),
    [
        ("parent,child\nchild,grandchild", ("parent", "child"), 2),
        ("source,target\nsource,mouth", ("source", "mouth"), 1),
        ("u,v\n1,2\n2,3", ("1", "2"), 2),
        ("a,b\nc,d\nd,e", ("a", "b"), 3),
        ("G1,G2\nG3,G4\nG4,G5", ("G1", "G2"), 3),
        ("rain,flood", ("rain", "flood"), 1),
        ("#1,#2\n#2,#3", ("#1", "#2"), 2),
    ],
)
def test_header_or_edge(read, text, first, count):
    edges = read(text).edges
    assert (edges[0], len(edges)) == (first, count)


def test_labels_that_look_like_a_slip(read):
    with pytest.warns(UserWarning, match="'PASSAU' and 'Passau' are two nodes"):
        assert len(read("Inn,Passau\nPASSAU,Linz\nInn,Linz")) == 4
    assert len(read("x,X")) == 2


def test_a_first_row_that_could_be_either(read):
    text = "oben,unten\nInn,Donau\nIsar,Donau"
    with pytest.raises(ValueError, match="row 1: 'oben' and 'unten' may be a header or an edge"):
        read(text)
    assert len(read(text, header=0).edges) == 3 and len(read(text, header=1).edges) == 2
    assert read("source,target") == DAG()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\nb,a", r"g.csv: the graph has a cycle: 'a' -> 'b' -> 'a'"),
        ("a,a", "self-loop"),
        ("a,b\nb,", "row 2: an edge needs both"),
        ("a,b,1\nb,c,", "row 2, column 3: the weight is missing"),
        ("source,target,weight\na,b,0", "row 2, column 'weight': the weight '0' is not"),
        ("a,b,-1", "the weight '-1' is not"),
        ("a,b,inf", "the weight 'inf' is not"),
        ("a,b,1\na,b,2", "'a' -> 'b' has two weights, 1 and 2"),
        ("a;b;1.234", "row 1, column 3: '1.234' may have a decimal mark"),
        ("source,target,weight\na,b,0,5", "row 2 has too many cells"),
        (",a,b\na,0,1\nb,0,0", "matrix"),
        ("from,source,target\na,b,c", "'from' and 'source' have the same job"),
    ],
)
def test_bad_lists(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def as_json(convert, **options):
    return lambda graph, file: file.write_text(json.dumps(convert(graph, **options)))


WRITERS = [
    (".graphml", nx.write_graphml),
    (".graphml.gz", nx.write_graphml),
    (".GEXF", nx.write_gexf),
    (".gml", nx.write_gml),
    (".net", nx.write_pajek),
    (".dot", nx.nx_agraph.write_dot),
    (".multiline_adjlist", nx.write_multiline_adjlist),
    (".json", as_json(nx.node_link_data, edges="edges")),
    (".json", as_json(nx.node_link_data, edges="links")),
    (".json", as_json(nx.adjacency_data)),
    (".cyjs", as_json(nx.cytoscape_data)),
    (".edgelist", nx.write_edgelist),
    (".edgelist", nx.write_weighted_edgelist),
    (".csv", lambda graph, file: nx.write_edgelist(graph, file, delimiter=",")),
    (".xlsx", lambda graph, file: nx.to_pandas_edgelist(graph).to_excel(file, index=False)),
]


@pytest.mark.parametrize(("suffix", "write"), WRITERS)
def test_what_networkx_writes(tmp_path, suffix, write):
    file, net = tmp_path / f"g{suffix}", MaxLinearNetwork(WEIGHTS)
    write(net.to_networkx(), file)
    assert read_dag(file).weights == WEIGHTS
    write(nx.DiGraph([(1, 2), (2, 3)]), file)
    graph = read_dag(file)
    assert graph.edges == (("1", "2"), ("2", "3"))
    assert type(graph) is (MaxLinearNetwork if suffix == ".net" else DAG)  # Pajek adds weights of 1


def test_adjacency_lists_and_leda(read):
    assert read("# note\na b c\n\nb c\nd\n", ".adjlist") == DAG(zip("aab", "bcc", strict=True), "d")
    leda = "LEDA.GRAPH\nstring\nint\n-1\n2\n|{a}|\n|{b}|\n1\n1 2 0 |{4}|\n"
    assert read(leda, ".leda") == DAG([("a", "b")])


def test_numbered_nodes_take_their_names(tmp_path, read):
    graph = nx.DiGraph([("n0", "n1")])
    nx.set_node_attributes(graph, {"n0": "Inn", "n1": "Donau"}, "name")
    nx.write_graphml(graph, file := tmp_path / "g.graphml")
    assert read_dag(file).edges == (("Inn", "Donau"),)
    nx.write_graphml(nx.relabel_nodes(graph, {"n0": "G13", "n1": "G1"}), file)
    assert read_dag(file).edges == (("G13", "G1"),)
    d3 = {"nodes": [{"name": "Inn"}, {"name": "Donau"}], "links": [{"source": 0, "target": 1}]}
    assert read(json.dumps(d3), ".json").edges == (("Inn", "Donau"),)


@pytest.mark.parametrize(
    ("suffix", "text", "message"),
    [
        (".dot", "graph {a -- b}", "undirected"),
        (".net", "*Vertices 2\n1 a\n2 b\n*Arcs\n*Edges\n1 2", "undirected"),
        (".json", '{"nodes": [{"id": 1}, {"id": "1"}], "edges": []}', "two nodes called '1'"),
        (".json", '{"nodes": [{"id": "a"}], "edges": [{"source": "a", "target": "b"}]}', "'b'"),
        (".dot", "digraph {a -> b [weight=2]; b -> c}", "'b' -> 'c': the weight is missing"),
        (".gml", 'graph [directed 1 node [id 0 label "a"] node [id 1 label "a"]]', "two nodes"),
        *[
            (suffix, "<no", "cannot be read")
            for suffix in (".graphml", ".gexf", ".gml", ".json", ".net")
        ],
    ],
)
def test_bad_graph_files(read, suffix, text, message):
    with pytest.raises(ValueError, match=message):
        read(text, suffix)


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".graphml", ".gml"])
def test_a_missing_file(tmp_path, suffix):
    with pytest.raises(FileNotFoundError):
        read_dag(tmp_path / f"absent{suffix}")


@pytest.mark.parametrize(
    "name", ["=1+1", "+A", "-A", "@A", "007", "1.0", "1e5", "1-2", "SEPT2", "TRUE"]
)
def test_names_that_a_spreadsheet_would_change_are_guarded(name):
    assert guarded(name) == "'" + name and read_name(guarded(name)) == name


@given(
    st.lists(
        st.text("'\"=#0 1.,;|\tas{", min_size=1).map(str.strip).filter(bool),
        min_size=2,
        unique=True,
    )
)
def test_any_names_come_back_from_guarded_cells(tmp_path_factory, names):
    edges = [(name, names[0]) for name in names[1:]]
    text = io.StringIO()
    csv.writer(text).writerows([("source", "target"), *(map(guarded, edge) for edge in edges)])
    (file := tmp_path_factory.getbasetemp() / "names.csv").write_bytes(text.getvalue().encode())
    assert read_dag(file) == DAG(edges)


def test_real_networks_agree_with_pandas(shared_data, read):
    for file in (shared_data / "networks").glob("*.csv"):
        edges = pd.read_csv(file, dtype=str, keep_default_na=False).itertuples(index=False)
        assert read_dag(file) == DAG(edges) == read(file.read_text().partition("\n")[2])
