"""Users' trees and tables, as they really save them."""

import gzip
import io
import json

import dendropy
import numpy as np
import openpyxl
import pandas as pd
import pytest
from Bio import Phylo
from click.testing import CliRunner
from helpers import make, shared

import pc_gym
from pc_cli.main import main
from pc_gym import Tree
from pc_gym.files.choices import Choices
from pc_gym.files.contents import read_contents
from pc_gym.files.features import Features

TREE = Tree.from_nested([[["cat", "NA"], "café"], ["frog", "newt", "toad"], "sea star"])
LEVELS = "kingdom,class,item\nA,B,cat\nA,B,NA\nA,café,\nC,frog,\nC,newt,\nC,toad,\nsea star,,\n"
TABLE = [
    ["name", "mass", "home", "fur"],
    ["cat", "4.5", "land", "yes"],
    ["NA", "1200.25", "land, mostly", "no"],
    ["café", "", "land", "no"],
    ["frog", "0.02", "pond", "no"],
    ["newt", "0.01", "pond", ""],
    ["toad", "0.08", "land", "no"],
    ["sea star", "1", "sea", "no"],
]


def inspect(*arguments):
    return CliRunner().invoke(main, ["inspect", *map(str, arguments)])


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def as_csv(rows, separator=","):
    return pd.DataFrame(rows).to_csv(index=False, header=False, sep=separator)


def as_xlsx(rows):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([float(c) if c[:1].isdigit() else c or None for c in row])
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.nwk", "[a comment] (((cat:1e-3,NA)0.9,café),(frog,(newt),toad),'sea star')"),
        ("a.nwk.gz", gzip.compress(TREE.to_newick().encode("utf-16"))),
        (
            "a.txt",
            "#nexus\nbegin trees; translate 1 cat, 2 NA;\n"
            "tree t = (((1,2),café),(frog,newt,toad),'sea star');\nend;",
        ),
        (
            "a.txt",
            "# version 1\nA\nA > B > cat\r\nA > B > NA\n\nA > café\n"
            "C > frog\nC > newt\nC > toad\nsea star",
        ),
        ("a.csv", LEVELS),
        ("a.csv", LEVELS.split("\n", 1)[1]),
        ("a.xlsx", as_xlsx([line.split(",") for line in LEVELS.splitlines()])),
        (
            "a.tsv",
            "parent\tchild\nB\tcat\nB\tNA\nA\tB\nA\tcafé\nC\tfrog\nC\tnewt\nC\ttoad\n\tsea star\n",
        ),
        (
            "a.csv",
            "id,name,parent_id\n1,A,\n2,B,1\n3,cat,2\n4,NA,2\n5,café,1\n"
            "6,B,\n7,frog,6\n8,newt,6\n9,toad,6\n10,sea star,NULL\n",
        ),
        (
            "a.csv",
            "item,genus,family\ncat,B,A\nNA,B,A\ncafé,D,A\n"
            "frog,E,C\nnewt,E,C\ntoad,E,C\nsea star,F,G\n",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 9 else "",
)
def test_every_form_gives_the_same_tree(name, content, tmp_path):
    assert pc_gym.read_tree(saved(tmp_path, name, content)) == TREE


def test_columns_after_the_names_are_no_levels(tmp_path):
    path = saved(tmp_path, "a.csv", "class,species,colour\nA,x,red\nA,y,tan\nB,z,blue\n")
    with pytest.warns(UserWarning, match="'colour' are not taken as levels"):
        assert pc_gym.read_tree(path).items == ("x", "y", "z")


def test_newick_text_and_dataframes():
    assert make("taxonomy", tree=TREE.to_newick()).unwrapped.setup.source.trees == [TREE]
    assert pc_gym.read_tree(pd.read_csv(io.StringIO(LEVELS), keep_default_na=False)) == TREE


def test_other_tools_read_exported_names():
    names = ["a_b", "a b", "it's", "x(1)", "[y]", "p:q;r,s", "中", "1", "A_B"]
    text = Tree.from_nested([names[:4], names[4:]]).to_newick()
    taxa = dendropy.TaxonNamespace(is_case_sensitive=True)
    dendropy.Tree.get(
        data=text, schema="newick", taxon_namespace=taxa, case_sensitive_taxon_labels=True
    )
    assert sorted(taxa.labels()) == sorted(names) == list(pc_gym.read_tree(text).items)
    assert {leaf.name for leaf in Phylo.read(io.StringIO(text), "newick").get_terminals()} == set(
        names
    )


@pytest.mark.parametrize("folder", ["formats", "data"])
def test_real_files(folder):
    irregular = {"glottolog_excerpt.txt": "apostrophe", "test.new": "'80' stands before"}
    facts = json.loads(shared(f"{folder}/facts.json").read_text("utf-8"))
    for name, fact in facts.items():
        if name.startswith("_"):
            continue
        path = shared(f"{folder}/{name}")
        done = inspect(
            *([path.with_name(fact["tree"]), "--features"] if "features" in fact else []),
            path,
            "--json",
        )
        if name in irregular:
            assert done.exit_code == 1 and irregular[name] in done.stderr
            continue
        read, tree = json.loads(done.stdout), facts.get(fact.get("tree"), fact)
        assert len(read["items"]) == tree["leaves"] and set(tree["first_three_leaves"]) <= set(
            read["items"]
        )
        assert all(
            read[key] == tree[key]
            for key in ("internal_nodes", "max_depth", "max_children", "root_children")
        )
        assert (f"holds {tree['trees']} trees" in done.stderr) == (tree["trees"] > 1)
        assert len(read["features"]) == fact.get("features", 0)
        assert sum(column["missing"] for column in read["features"]) == fact.get("empty_cells", 0)


def test_choosing_among_several_trees(tmp_path):
    path = saved(tmp_path, "two.nwk", "((a,b),c);\n((a,c),b);\n")
    with pytest.warns(UserWarning, match="holds 2 trees; using the first"):
        assert pc_gym.read_tree(path).answer(*"abc") == 0
    assert pc_gym.read_tree(f"{path}#2").answer(*"abc") == 1
    with pytest.raises(ValueError, match="there is no tree 3; it holds 2"):
        pc_gym.read_tree(f"{path}#3")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.nwk", "", "empty"),
        ("a.nwk", "((a,b),(c,", "cut short"),
        ("a.nwk", "((a,b),(a,b),c);", "more than once: 'a', 'b'"),
        (
            "a.nex",
            "#NEXUS\nbegin trees; tree t = ((a,b),(a,b),c); end;",
            "more than once: 'a', 'b'",
        ),
        ("a.nex", "#NEXUS\nbegin trees; tree t = ((a,b),(c", "cut short"),
        ("a.nex", "#NEXUS\nbegin taxa; end;", "holds no tree"),
        ("a.nwk", "((a,b),,c);", "1 of the 4 items have no name"),
        ("a.nwk", "((sea star,b),c);", "needs single quotes"),
        ("a.nwk", "(" * 100_000, "levels deep"),
        ("a.nwk", "(" + "a," * 500_000 + "b);", "500,001 items are over the limit of 10,000"),
        ("a.nwk.gz", gzip.compress(b"((a,b),c);")[:-9], "cut short"),
        ("a.nwk.gz", gzip.compress(b" " * 2**26 + b"x", 1), "over the limit of 64 MB"),
        ("a.nwk", b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9, "not text"),
        ("a.xlsx", as_xlsx(TABLE)[:900], "not a whole xlsx"),
        ("a.txt", "A > x\nA > x\nB > y", "more than once in one group: 'x'"),
        ("a.txt", "A > x\nB > y\nB >", "line 'B >' has an empty level"),
        ("a.csv", "child,parent\na,b\nb,a\nc,d\n", "circle: 'a', 'b'"),
        ("a.csv", "child,parent\na,b\na,c\nd,a\n", "two parents: 'a'"),
        ("a.csv", "top,item\nA,x\n,y\nA,z\n", "row of 'y' has an empty first level"),
        (
            "a.csv",
            "top,item\nFish,x\nfish,y\nFish,z\n",
            "'Fish' and 'fish' may be one group or two",
        ),
        ("a.csv", "child,parent\nx,fish\nFish,All\ny,All\n", "'Fish' and 'fish' may be one group"),
        ("a.csv", "child,parent\n", "no rows"),
        ("a.csv", "top,item\nA,x\0" + "\nA,y" * 99, "line 2 holds a NUL"),
        ("a.csv", 'top,item\nA,x\nA,"y', "cut short or has a stray quote"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_bad_trees_get_one_line(name, content, message, tmp_path):
    done = inspect(saved(tmp_path, name, content))
    assert done.exit_code == 1 and message in done.stderr and done.stderr.count("\n") == 1


def read(source):
    return [
        (c.name, c.kind, np.nan_to_num(c.values, nan=-1).tolist())
        for c in Features(source).columns(TREE.items)
    ]


EUROPEAN = [[cell.replace(".", ",").replace("1200", "1.200") for cell in row] for row in TABLE]


@pytest.mark.filterwarnings("ignore:a file is not UTF-8")
@pytest.mark.parametrize(
    "content",
    [
        as_csv(TABLE, "\t"),
        as_csv(EUROPEAN, ";").encode("cp1252"),
        as_csv(TABLE).encode("utf-8-sig"),
        as_csv(TABLE, "\t").replace("\n", "\r\n").encode("utf-16"),
        "sep=;\nMy animals\n\n" + as_csv(EUROPEAN, ";") + ";;;\n",
        as_csv([["My animals", "", "", ""], *TABLE[:3], [""] * 4, *TABLE[3:]]),
        as_csv(
            [
                [row[2], row[0].upper().replace(" ", "_"), row[1], row[3]]
                for row in [TABLE[0], *TABLE[:0:-1]]
            ]
        ),
        as_csv([[cell or "N/A" for cell in row] for row in TABLE]),
        pd.DataFrame(TABLE[1:], columns=TABLE[0]).to_csv(),
        gzip.compress(as_csv(TABLE).encode()),
        as_xlsx([["My animals"], [], *TABLE]),
    ],
    ids=range(11),
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(content, tmp_path):
    clean = read(saved(tmp_path, "clean.csv", as_csv(TABLE)))
    assert clean[0] == ("mass", "numeric", [1200.25, -1, 4.5, 0.02, 0.01, 1, 0.08])
    assert sorted(read(saved(tmp_path, "table", content))) == sorted(clean)


def test_dataframes_read_like_files(tmp_path):
    path = saved(tmp_path, "clean.csv", as_csv(TABLE))
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""])
    assert read(frame) == read(frame.set_index("name")) == read(path)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            [["name", "x"], *([name, "1,200"] for name in TREE.items)],
            "may mark decimals or thousands",
        ),
        (
            [*TABLE[:-1], ["sea star", "1 kg", "", ""]],
            "holds numbers such as '0.01', but also '1 kg'",
        ),
        ([*TABLE, TABLE[1]], "more than once: 'cat'"),
        (TABLE[:3], "most items match no row: no row for the items 'café', 'frog'"),
    ],
)
def test_unclear_tables_name_the_cause(rows, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        make("taxonomy", tree=TREE, features=saved(tmp_path, "a.csv", as_csv(rows)))


def test_unmatched_names_are_listed(tmp_path):
    path = saved(tmp_path, "a.csv", as_csv(TABLE).replace("newt", "nwet"))
    with pytest.warns(
        UserWarning, match="no row for the items 'newt'; and no item for the rows 'nwet'"
    ):
        make("taxonomy", tree=TREE, features=path).reset(seed=0)


def read_items(source):
    contents = read_contents(source, Choices())
    return contents.items, contents.features


def test_lists_of_items(tmp_path):
    names = ("Pots, pans", "cat", "dog", "eel")
    assert read_items(saved(tmp_path, "a.txt", "cat\r\n\r\n dog \r\nPots, pans\r\neel")) == (
        names,
        None,
    )
    assert read_items(saved(tmp_path, "a.csv", 'cat\ndog\n"Pots, pans"\neel\n')) == (names, None)
    with pytest.warns(UserWarning, match="taken as a header"):
        assert (
            read_items(saved(tmp_path, "a.xlsx", as_xlsx([[n] for n in ("Name", *names)])))[0]
            == names
        )
    assert read_items(saved(tmp_path, "b.csv", as_csv(TABLE)))[0] == TREE.items


def test_inspect_draws_and_keeps_names_text(tmp_path):
    done = inspect(saved(tmp_path, "a.nwk", "(('[bold]a','\x1b[2Jb')G,c);" + " " * 200))
    assert done.stdout.splitlines()[1:] == ["┌─┐ [G]", "│ ├─ \\x1b[2Jb", "│ └─ [bold]a", "└─ c"]
    lines = [
        line.split()
        for line in inspect("animals", "--features", "animals", "--all").stdout.splitlines()
    ]
    assert ["legs", "numeric", "0", "to", "8", "0"] in lines and [
        "teeth",
        "categorical",
        "2",
        "values",
        "1",
    ] in lines
