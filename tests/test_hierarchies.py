"""The forms in which people publish hierarchies."""

import csv
import io
import json
import random
import zipfile

import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from helpers import ROOT
from test_files import inspect, saved

import pc_agents
import pc_gym
from pc_cli.main import main
from pc_gym import Tree
from pc_gym.files.choices import Choices
from pc_gym.files.contents import read_contents

pytestmark = pytest.mark.filterwarnings("ignore::pc_gym.files.text.InputNote")

FILES = {int(p.name[:2]): p for p in (ROOT / "tests" / "fixtures" / "hierarchies").iterdir()}
STOCK = "((Fretsaw,Mallet)Tools,(Rivet,Dowel)Fixings);"
TREES = {
    **dict.fromkeys([1, 2], "(((Fretsaw,Hacksaw)Saws,Mallet)Tools,(Rivet,Dowel)Fixings);"),
    3: "((Pottery,(Weaving,Dyeing)Textiles)Crafts,('Clock repair','Shoe repair')Repairs);",
    4: "((((s1,s2),s3),s4),(s5,s6));",
    5: "(((1,2),3),(4,5));",
    **dict.fromkeys([6, 7, 10, 11, 12, 17], STOCK),
    **dict.fromkeys([9, 18], STOCK.lower()),
    16: "((Fretsaw,Mallet)Tools,(Rivet,Dowel,Staple)Fixings);",
    19: "((Fretsaw,'Other (Tools)')Tools,(Rivet,'Other (Fixings)')Fixings);",
    21: "(oak,(elm,(ash,yow)));",
    24: "((Fretsaw,Hacksaw)Saws,(Rivet,Dowel)Fixings);",
    28: "((a,b)'1990',(c,d)E1,(e,f)'2020-2021');",
    29: "((cat,dog),frog);",
    30: "(((cat,dog)Carnivores,(mouse,rat)Rodents)Mammals,(teal,eider));",
}
LISTS = {22: 5, 25: 3, 26: 4, 31: 4}
REFUSALS = {
    8: "YAML",
    13: "SKOS",
    14: "OBO",
    15: "card sort",
    20: "linkage",
    23: "--no-header",
    27: "cut short",
}


def assert_is(tree, newick):
    expected = pc_gym.read_tree(newick)
    assert tree == expected and expected.labels.items() <= tree.labels.items()


@pytest.mark.parametrize("number", TREES)
def test_the_three_commands_read_the_same_tree(number):
    path = FILES[number]
    assert_is(pc_gym.read_tree(json.loads(inspect(path, "--json").stdout)["newick"]), TREES[number])
    assert_is(
        pc_gym.env.PartialCorrectionEnv(domain="taxonomy", tree=path).setup.source.trees[0],
        TREES[number],
    )
    assert pc_agents.compare("consistent", tree=path, episodes=1).agents["consistent"].mean_rounds
    with pc_agents.Teaching(path) as teaching:
        assert_is(teaching.tree, TREES[number])
        assert teaching.tree.to_newick() == pc_gym.read_tree(path).to_newick()


@pytest.mark.parametrize("number", LISTS)
def test_no_tree_is_invented(number):
    shown = json.loads(inspect(FILES[number], "--json").stdout)
    assert len(shown["items"]) == LISTS[number] and "newick" not in shown
    with pc_agents.Teaching(FILES[number]) as teaching:
        assert list(teaching.items) == shown["items"] and teaching.draft is None
    with pytest.raises(ValueError, match="holds no tree"):
        pc_agents.compare("consistent", tree=FILES[number])


@pytest.mark.parametrize("number", REFUSALS)
def test_refusals_name_the_form(number, tmp_path):
    path = str(FILES[number])
    for command in (
        ["inspect", path],
        ["compare", "--json", "--tree", path],
        ["teach", path, "--session", str(tmp_path / "s")],
    ):
        done = CliRunner().invoke(main, command)
        assert done.exit_code == 1 and REFUSALS[number] in done.stderr.splitlines()[-1]


def test_what_is_left_out_is_named():
    for number, words in {21: "'yow'", 24: "'stock'", 25: "'Total'", 5: "'Size'"}.items():
        assert words in inspect(FILES[number]).stderr
    features = json.loads(inspect(FILES[31], "--json").stdout)["features"]
    assert features[0]["values"] == "1.125 to 9"
    assert features[1]["type"] != "numeric"


def test_options_choose_between_readings(tmp_path):
    assert len(pc_gym.read_tree(FILES[23], header=False)) == 5
    assert len(pc_gym.read_tree(FILES[23], header=True)) == 4
    assert_is(pc_gym.read_tree(FILES[25], levels="legs"), "((cat,dog)'4',duck);")
    assert_is(pc_gym.read_tree(FILES[10], name="Unique ID"), "((2,3),(5,6));")
    boss = saved(tmp_path, "a.csv", "who,boss,age\nA,,50\nB,A,41\nC,A,33\nD,B,20\nE,B,25\n")
    assert_is(pc_gym.read_tree(boss, parent="boss"), "((D,E)B,C)A;")
    assert len(json.loads(inspect(FILES[6], "--name", "line", "--json").stdout)["items"]) == 7
    done = CliRunner().invoke(
        main,
        ["compare", "--tree", str(FILES[23]), "--no-header", "--agents", "consistent", "--json"],
    )
    assert json.loads(done.stdout)["task"]["items"] == 5
    with pytest.raises(ValueError, match="there is no column 'size'; the columns are 'who'"):
        pc_gym.read_tree(boss, levels="size")
    with pytest.raises(ValueError, match="but this is Newick"):
        pc_gym.read_tree(FILES[17], parent="boss")


ABCD = "((a,b)X,(c,d)Y);"


@pytest.mark.parametrize(
    ("name", "content", "newick"),
    [
        ("ragged.csv", "1,X,\n2,X,a\n3,X,b\n4,Y,\n5,Y,c\n6,Y,d\n", ABCD),
        ("ragged2.csv", "X\nX,a\nX,b\nY\nY,c\nY,d\n", ABCD),
        ("tight.txt", "k/x  : X\nk/x-1: X > a\nk/x-2: X > b\nk/y-1: Y > c\nk/y-2: Y > d\n", ABCD),
        ("spaced.txt", "1 X > a\n2 X > b\n3 Y > c\n4 Y > d\n", ABCD),
        (
            "years.txt",
            "1990 - early > a\n1990 - early > b\n2000 - late > c\n2000 - late > d\n",
            "((a,b)'1990 - early',(c,d)'2000 - late');",
        ),
        ("tabs.txt", "X\n\ta\n\tb\nY\n\tc\n\td\n", ABCD),
        ("drawn.txt", "X\n├── a\n└── b\nY\n├── c\n└── d\n", ABCD),
        ("sheet.csv", "X,\n,a\n,b\nY,\n,c\n,d\n", ABCD),
        (
            "a.md",
            "# All\nSome words.\n## X\n* [a](http://a.org)\n* **b**\n## Y\n1. c\n2. d\n",
            ABCD,
        ),
        ("keys.json", '{"X": ["a", "b"], "Y": {"c": {}, "d": null}}', ABCD),
        (
            "images.json",
            '{"LabelName": "R", "Subcategory": [{"LabelName": "X", "Subcategory": [{"LabelName": "a"}, {"LabelName": "b"}]}, {"LabelName": "c"}]}',
            "((a,b)X,c)R;",
        ),
        (
            "rows.json",
            '[{"id": 1, "name": "X"}, {"id": 2, "name": "a", "parent": 1}, {"id": 3, "name": "b", "parent": 1}, {"id": 4, "name": "c"}]',
            "((a,b)X,c);",
        ),
        ("edges.csv", "source,target\nR,X\nR,Y\nX,a\nX,b\nY,c\nY,d\n", ABCD),
        ("upwards.txt", "X R\nY R\na X\nb X\nc Y\nd Y\n", ABCD),
        (
            "sectors.csv",
            "Seq. No.,US Code,US Title\n0,,\n1,31-33,X\n2,311,a\n3,332,b\n4,42,Y\n5,423,c\n6,424,d\n",
            ABCD,
        ),
        (
            "sections.csv",
            "Code,Description\nA,R\n01,X\n01.1,X\n01.11,a\n01.12,b\n02,Y\n02.1,c\n02.2,d\nB,S\n05,e\n",
            "(((a,b)X,(c,d)Y)R,e);",
        ),
        ("numbered.txt", "1. X\n1.1 a\n1.2 b\n2. Y\n2.1 c\n2.2 d\n", ABCD),
        ("slashes.txt", "/X\n/X/a\n/X/b\n/Y\n/Y/c\n/Y/d\n", ABCD),
        (
            "genomes.tsv",
            "a\tR;d__X;g__\nb\tR;d__X;g__\nc\tR;d__Y(100);g__\nd\tR;d__Y(98);g__\n",
            "((a,b)'d__X',(c,d)'d__Y');",
        ),
        ("products.csv", "sku,name,category\n1,a,R > X\n2,b,R > X\n3,c,R > Y\n4,d,R > Y\n", ABCD),
        ("ids.csv", "id,path\n1,X\n2,X > a\n3,X > b\n4,Y\n5,Y > c\n6,Y > d\n", ABCD),
        ("commas.csv", "X > a, b\nX > c\nY > d\nY > e\n", "(('a, b',c)X,(d,e)Y);"),
        (
            "tiers.tsv",
            "Ids\t\t\tTiers\t\nUnique ID\tParent\tName\tTier 1\tTier 2\n1\t\tX\tX\t\n2\t1\ta\tX\ta\n3\t1\tb\tX\tb\nQ7\t\tY\tY\t\n5\tQ7\tc\tY\tc\n6\tQ7\td\tY\td\n",
            ABCD,
        ),
        (
            "titles.csv",
            "Family,Family Name,Commodity,Commodity Name\n10,X,11,a\n10,X,12,b\n20,Y,21,c\n20,Y,22,d\n",
            ABCD,
        ),
        ("colour.csv", "aisle,tool,colour\nX,a,red\nX,b,red\nY,c,red\nY,d,tan\n", ABCD),
        (
            "other.csv",
            "child,parent\nOther,X\na,X\nOther,Y\nc,Y\n",
            "(('Other (X)',a),('Other (Y)',c));",
        ),
        ("signs.nwk", r"((a=1,b{2}),(c\d,e));", r"(('a=1','b{2}'),('c\d',e));"),
    ],
    ids=lambda value: value if "\n" not in value and len(value) < 14 else "",
)
def test_more_forms(name, content, newick, tmp_path):
    assert_is(pc_gym.read_tree(saved(tmp_path, name, content)), newick)


@pytest.mark.parametrize(
    "content",
    [
        "habitat,diet,name\nsea,meat,a\nsea,plants,b\nland,meat,c\nland,plants,d\n",
        "name,colour\na,red\nb,red\nc,tan\nd,tan\n",
        "name,class,legs\na,X,4\nb,X,2\nc,Y,4\nd,Y,0\n",
        "id,name\n1,a\n10,b\n11,c\n2,d\n",
        "name,mass\na,1\nb,1.5\nc,1.25\nd,1.75\n",
        "name,parent age\na,30\nb,30\nc,41\nd,41\n",
        "name,tags\na,red;big\nb,big;red\nc,red;old\nd,old;big\n",
        "name,born\na,1/2/2020\nb,1/3/2020\nc,4/5/2021\nd,4/6/2021\n",
        "sea star\nsea horse\nhorse fly\nfruit bat\nfire ant\n",
        "cat\ncatfish\ndog\ndogfish\n",
        "(none)\nage > 65\ncat\ndog\n",
    ],
)
def test_lookalikes_are_no_trees(content, tmp_path):
    contents = read_contents(saved(tmp_path, "a.txt", content), Choices())
    assert contents.tree is None and len(contents.items) >= 4


def test_blanks_that_may_repeat_the_group_above_are_refused(tmp_path):
    path = saved(tmp_path, "a.csv", "class,order,species\nA,X,a\nA,,b\nA,Y,c\nA,,d\n")
    assert "may mean none or 'X'" in inspect(path).stderr


def resaved(path):
    """The file as editors and spreadsheets would save it again."""
    text = path.read_text("utf-8")
    yield path.name, text.replace("\n", "\r\n").encode("utf-8-sig")
    yield path.name, (text + "\n\n").encode("utf-16")
    if path.suffix in (".csv", ".tsv"):
        rows = list(csv.reader(io.StringIO(text), delimiter="," if path.suffix == ".csv" else "\t"))
        for delimiter, quoting in [
            (";", csv.QUOTE_MINIMAL),
            (",", csv.QUOTE_ALL),
            ("\t", csv.QUOTE_MINIMAL),
        ]:
            content = io.StringIO()
            csv.writer(content, delimiter=delimiter, quoting=quoting).writerows(
                [["Stock list"], [], *rows]
            )
            yield "a.csv", content.getvalue().encode()
    elif path.suffix in (".txt", ".md"):
        rows = [[line] for line in text.splitlines()]
    else:
        return
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in row])
    book.save(content)
    yield "a.xlsx", content.getvalue()


@pytest.mark.parametrize("number", sorted({*TREES, *LISTS} - {30, 31}))
def test_saving_again_changes_nothing(number, tmp_path):
    clean = read_contents(FILES[number], Choices())
    for name, content in resaved(FILES[number]):
        again = read_contents(saved(tmp_path, name, content), Choices())
        assert (again.items, again.tree) == (clean.items, clean.tree), content


PIECES = [
    *",:;>'\"\n\r\t =#-*_\\{}[]()|/.&<`",
    " > ",
    " - ",
    "a",
    "B",
    "1",
    "1990",
    "0.5",
    "é",
    "中",
    "NA",
    "item",
    "Total",
    "1. ",
]


def awkward_tree(rng):
    """Every group has a name, and some have one member."""
    names = {}
    while len(names) < 14:
        name = "".join(rng.choices(PIECES, k=rng.randint(1, 4)))
        names[pc_gym.files.text.loosely(name)] = name
    parents = [-1, *(rng.randrange(max(node - 3, 1)) for node in range(1, 15))]
    return Tree(parents, [None, *names.values()])


@pytest.mark.parametrize("suffix", [".nwk", ".txt", ".csv", ".xlsx", ".json", ".md"])
def test_every_tree_that_is_written_reads_back_the_same(suffix, tmp_path):
    rng, path, singles = random.Random(suffix), tmp_path / f"tree{suffix}", 0
    for _ in range(200):
        tree = awkward_tree(rng)
        pc_gym.write_tree(tree, path)
        again = pc_gym.read_tree(path)
        assert (again, again.labels, again.labels_above) == (tree, tree.labels, tree.labels_above)
        singles += len(tree.labels_above)
    assert singles > 100
    for plain in ["(a,b,c);", "((1,2),(3,(4,5)));", "(((a,b),c),d);"]:
        pc_gym.write_tree(pc_gym.read_tree(plain), path)
        assert pc_gym.read_tree(path) == pc_gym.read_tree(plain)


def test_written_tables_have_a_column_of_items_and_no_formula(tmp_path):
    tree = pc_gym.read_tree("((('=1+1',b)X,c)Y,d);")
    for suffix, read in [(".csv", pd.read_csv), (".xlsx", pd.read_excel)]:
        pc_gym.write_tree(tree, tmp_path / f"a{suffix}")
        table = read(tmp_path / f"a{suffix}").set_index("item").fillna("")
        assert table.loc[["b", "c", "d"]].to_numpy().tolist() == [["Y", "X"], ["Y", ""], ["", ""]]
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active["C"]} == {
        "s"
    }


def test_a_formula_with_no_value_is_named(tmp_path):
    book = openpyxl.Workbook()
    for row in [("name", "mass"), ("a", 1), ("b", "=B2*2"), ("c", 3)]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert "formula in cell B3 has no stored value" in inspect(tmp_path / "a.xlsx").stderr


def damaged(content, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(content) + 1)
        stop = rng.choice([start, start + rng.randint(1, 9), len(content)])
        content = content[:start] + rng.choice([*PIECES, "", "99999999"]).encode() + content[stop:]
    return content


def damaged_workbook(content, rng):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        victim = rng.choice([*old.namelist(), *["xl/worksheets/sheet1.xml"] * 9])
        for name in old.namelist():
            new.writestr(name, damaged(old.read(name), rng) if name == victim else old.read(name))
    return result.getvalue()


@pytest.mark.parametrize("number", sorted(FILES.keys() - {8}))
def test_a_damaged_file_is_read_or_gets_one_line(number, tmp_path):
    rng, path, outcomes = random.Random(number), FILES[number], set()
    for _ in range(80):
        damage = damaged_workbook if path.suffix == ".xlsx" else damaged
        try:
            outcome = read_contents(
                saved(tmp_path, path.name, damage(path.read_bytes(), rng)), Choices()
            ).items
            assert all(outcome) and len(set(outcome)) == len(outcome)
        except ValueError as error:
            outcome = str(error)
            assert "\n" not in outcome
        outcomes.add(outcome)
    assert len(outcomes) > 1
