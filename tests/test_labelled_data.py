"""The option `data`: tables, arrays and what is wrong with them."""

import numpy as np
import pandas as pd
import pytest
from helpers import make, run
from scipy import sparse

import pc_agents
from pc_gym.files.labelled import from_arrays, read_labelled
from pc_gym.files.text import InputNote

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(40, 3)).round(3), np.arange(40) % 2
FRAME = pd.DataFrame(
    {
        "length": np.where(np.arange(40) == 5, np.nan, X[:, 0]),
        "colour": [["red", "blue", "green", None][i % 7 % 4] for i in range(40)],
        "kind": np.array(["moth", "beetle"])[Y],
    }
)


def with_cell(value):
    features = X.astype(object if isinstance(value, str) else float)
    features[7, 2] = value
    return features


@pytest.mark.parametrize("form", ["frame", "csv", "semicolons", "xlsx", "pair"])
def test_every_form_of_a_table_reads_alike(form, tmp_path):
    path = tmp_path / "table"
    if form == "xlsx":
        FRAME.to_excel(path := tmp_path / "table.xlsx", index=False)
    else:
        FRAME.to_csv(path, index=False, **{"sep": ";", "decimal": ","} if form != "csv" else {})
    if form == "pair":
        rows = from_arrays(FRAME[["length", "colour"]], FRAME["kind"])
    else:
        rows = read_labelled(FRAME if form == "frame" else path, "Kind")
    expected = pd.get_dummies(FRAME["colour"], prefix="colour", prefix_sep="=", dtype=float)
    expected = expected.mask(FRAME["colour"].isna(), axis=0).assign(length=FRAME["length"])
    expected = expected.fillna(expected.mean())
    assert (
        sorted(rows.columns) == sorted(expected) and rows.labels.tolist() == FRAME["kind"].tolist()
    )
    assert rows.features == pytest.approx(expected[rows.columns].to_numpy())


@pytest.mark.parametrize("as_file", [False, True])
def test_ids_do_not_give_away_a_sorted_table(as_file, tmp_path):
    frame = FRAME.sort_values("kind").assign(
        id=np.arange(40) * 3 + 1000, name=list(map("n{}".format, range(40)))
    )
    frame.to_csv(tmp_path / "table.csv", index=False)
    with pytest.warns(InputNote, match="'id', 'name'"):
        rows = read_labelled(tmp_path / "table.csv" if as_file else frame, "kind")
    assert len(rows.columns) == 4


@pytest.mark.parametrize(
    "data",
    [
        [X, Y],
        (X.tolist(), Y.tolist()),
        [X.tolist(), Y.tolist()],
        (sparse.csr_array(X), Y[:, None]),
        (pd.DataFrame(X), pd.Series(Y, dtype="category")),
        (np.asfortranarray(X), Y.astype(float)),
        [(X, Y), (X, Y)],
        ((X, Y), (X, Y)),
        lambda rng: (X, Y),
    ],
)
def test_every_form_of_arrays_gives_the_same_pool(data):
    envs = [make("labels", data=given).unwrapped for given in (data, (X, Y))]
    for env in envs:
        env.reset(seed=0)
    assert (envs[0].target == envs[1].target).all() and X.flags.writeable


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"data": (X, np.ones(40, int))}, "every row has the label 1"),
        (
            {"data": (X, np.where(Y, np.nan, 1))},
            "label is missing in 20 of the rows, first in row 1",
        ),
        ({"data": (X, [None, *"ab" * 19, "a"])}, "label is missing in 1 "),
        ({"data": FRAME, "label": "colour"}, "label is missing"),
        ({"data": (with_cell("tall"), Y)}, "not text .*'tall'"),
        ({"data": (with_cell(np.nan), Y)}, r"X\[7, 2\] is NaN"),
        ({"data": (with_cell(-np.inf), Y)}, r"X\[7, 2\] is infinity"),
        ({"data": (pd.DataFrame(with_cell(np.inf)), Y)}, "column '2' holds infinity"),
        ({"data": (pd.DataFrame(with_cell("tall")), Y)}, "but also 'tall'"),
        ({"data": (np.broadcast_to(0.0, (10**7, 50)), Y)}, "over the limit of 500,000 rows"),
        ({"data": (RNG.normal(size=(300, 2)), RNG.random(300))}, "limit of 256 classes"),
        ({"data": (X, Y[1:])}, "X has 40 rows"),
        ({"data": (X[:, 0], Y)}, "must be rows x columns"),
        ({"data": ([[1, 2], [3]], [0, 1])}, "not equally long"),
        ({"data": (X * 0, Y)}, "no column of features varies"),
        ({"data": (X[:5], Y[:5])}, "5 rows cannot fill a query"),
        ({"data": FRAME}, "set label .*'length', 'colour', 'kind'"),
        ({"data": FRAME, "label": "species"}, "no column is headed 'species'"),
        ({"data": "iris", "label": "species"}, "label='species' names a table's column"),
        ({"data": "irises"}, "no such file.*'iris'"),
        ({"data": X}, "a pair"),
        ({"data": []}, "empty list"),
        ({"components": 65}, "from 1 to 64"),
    ],
)
def test_bad_data_gets_one_line_that_names_the_cause(options, message):
    with pytest.raises(ValueError, match=message) as refusal:
        pc_agents.compare("designer", domain="labels", **options)
    assert "\n" not in str(refusal.value)


def test_a_table_on_the_command_line(tmp_path):
    FRAME.to_csv(tmp_path / "bugs.csv", index=False)
    (tmp_path / "mine.py").write_text("from sklearn.naive_bayes import GaussianNB as Model")
    task = "--data", "bugs.csv", "--data", "iris", "--label", "kind", "--model", "mine:Model"
    done = run("compare", *task, "--agents", "margin", "--episodes", 4, cwd=tmp_path)
    assert done.returncode == 0 and "100%" in done.stdout
    done = run("train", *task[:2], "--label", "kind", "--steps", 64, "--out", "p", cwd=tmp_path)
    assert done.returncode == 0 and (tmp_path / "p" / "policy.json").exists()


def test_results_do_not_list_the_data():
    task = pc_agents.compare("designer", data=(X.tolist(), Y.tolist()), episodes=1).task
    assert task["data"] == ["list of length 40"] * 2
