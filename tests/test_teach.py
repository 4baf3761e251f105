"""A person as the expert, through the class and through a real terminal."""

import json
import re
import shutil
import signal
from datetime import UTC, datetime, timedelta
from itertools import combinations

import numpy as np
import pytest
from helpers import COMMAND, ROOT, need_names_model, random_tree, run

import pc_gym
from benchmarks.person import Person
from pc_agents import Teaching
from pc_gym import Tree

ANIMALS = pc_gym.read_tree("animals")
FIXTURE = ROOT / "tests" / "fixtures" / "release-0.1.0" / "session.jsonl"


def mistakes(shown, truth):
    """Each correction that could be made, as (items, equal), the highest first."""
    wrong = [t for t in combinations(shown.items, 3) if shown.answer(*t) != truth.answer(*t)]
    for a, b, c in sorted(wrong, key=lambda t: -truth.group(t)[1]):
        answer = truth.answer(a, b, c)
        yield [(a, b, c), (a, c, b), (b, c, a), (a, b, c)][answer], answer == 3


def reply(teaching, truth, rounds=1):
    for _ in range(rounds):
        teaching.tell(*next(mistakes(teaching.ask(), truth), ("accept", False)))


def finish(teaching, truth):
    while not teaching.status.certified:
        reply(teaching, truth)
        assert teaching.status.rounds < 400


def error(tree, truth):
    rng = np.random.default_rng(0)
    queries = [rng.choice(truth.items, 6, replace=False).tolist() for _ in range(600)]
    return np.mean([tree.restrict(query) != truth.restrict(query) for query in queries])


def small(seed=0, items=10):
    return random_tree(items, np.random.default_rng(seed), 3)


class Terminal:
    """Sees only what an 80 by 24 screen shows."""

    def __init__(self, folder, *arguments):
        pexpect, pyte = pytest.importorskip("pexpect"), pytest.importorskip("pyte")
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.Stream(self.screen)
        self.child = pexpect.spawn(
            COMMAND,
            ["teach", *arguments],
            cwd=folder,
            dimensions=(24, 80),
            encoding="utf-8",
            timeout=120,
        )
        self.child.delaybeforesend, self.endings = (
            None,
            [r"\n(\x1b\[\?\d+h)?\w*> $", pexpect.EOF],
        )
        self.wait()

    def wait(self):
        self.ended = self.child.expect(self.endings) == 1
        self.stream.feed(self.child.before + ("" if self.ended else self.child.after))
        self.text = "\n".join(line.rstrip() for line in self.screen.display)

    def type(self, line):
        self.child.sendline(line)
        self.wait()

    def question(self):
        """The drawn tree, read from the columns of its lines, and each item's number."""
        lines = self.text[self.text.rindex("Question ") :].split("\n")
        leaves, depths, numbers, fork = [], [], {}, 99
        for line in lines:
            fork = min([fork, *(m.start() for m in re.finditer("[├└]", line))])
            if found := re.search(r"─ (\d)\. (.+?)(  \(in .*)?$", line):
                leaves, depths, fork = [*leaves, found[2]], [*depths, -fork], 99
                numbers[found[2]] = found[1]
        return Tree.from_heights(leaves, depths[1:]), numbers

    def correct(self, items, equal):
        numbers = self.question()[1]
        self.type("= " * equal + " ".join(numbers[item] for item in items))

    def answer(self):
        correction = next(mistakes(self.question()[0], ANIMALS), None)
        self.correct(*correction) if correction else self.type("a")


def test_a_whole_session_in_a_terminal(tmp_path):
    arguments = "animals", "--session", "log.jsonl", "--export", "tree.nwk", "--seed", "1"
    terminal = Terminal(tmp_path, *arguments)
    assert "Expect roughly 120 questions" in terminal.text and "misplaced" in terminal.text
    for _ in range(20):
        terminal.answer()
    assert "in use by another process" in run("teach", *arguments, cwd=tmp_path, input="").stderr
    terminal.child.kill(signal.SIGKILL)
    terminal.child.wait()

    terminal = Terminal(tmp_path, *arguments)
    assert "Resuming with 20 replies" in terminal.text and "Question 21 " in terminal.text
    shown = terminal.question()[0]
    for typo, explanation in [
        ("", ">\n>"),
        ("1 2 9", "no item 9"),
        ("1 1 2", "three different"),
        ("axe", "not a reply"),
        ("(1 2 3", "matching brackets"),
        ("(1 2) 2", "each once"),
        ("move cta to dog", "the nearest are 'cat'"),
    ]:
        terminal.type(typo)
        assert explanation in terminal.text
    terminal.type("d")
    assert "No reply is doubtful" in terminal.text or "% doubtful" in terminal.text
    satisfied = shown.leaves[:3]
    terminal.correct(
        *next(mistakes(Tree.from_nested(((satisfied[0], satisfied[2]), satisfied[1])), shown))
    )
    assert "Noted" in terminal.text and "Question 22" in terminal.text
    shown = terminal.question()[0]

    lie = next(
        (a, c, b) for a, b, c in combinations(shown.leaves, 3) if ANIMALS.answer(a, b, c) != 1
    )
    terminal.correct(lie, False)
    terminal.type("u")
    assert "Withdrawn" in terminal.text and terminal.question()[0].items == shown.items
    while "Certified after" not in terminal.text:
        shown, numbers = terminal.question()
        right = ANIMALS.restrict(shown.items).to_nested()
        terminal.type(re.sub(r"'([^']+)'", lambda name: numbers[name[1]], str(right)))  # noqa: B023
    for line in ["f", "Pair", "", "Pair of pairs", "q"]:
        terminal.type(line)
    tree = pc_gym.read_tree(tmp_path / "tree.nwk")
    assert terminal.ended and error(tree, ANIMALS) <= 0.1
    assert set(tree.labels.values()) == {"Pair", "Pair of pairs"}


def test_a_person_who_errs_is_never_blocked_and_is_asked_again():
    truth, doubted = small(3, 20), 0
    for seed in range(3):
        teaching, person = Teaching(truth.items, seed=seed), Person(truth, seed, 0.1, 0.1)
        while not teaching.status.certified:
            doubted += teaching.question.reason == "doubted" and len(teaching.ask()) == 3
            person.reply(teaching)
            assert teaching.status.rounds < 500
        assert error(teaching.tree, truth) <= 0.1
        doubts = teaching.doubtful_replies()
        assert doubts == sorted(doubts, key=lambda doubt: -doubt[0])
        false = [r for _, r in doubts if truth.restrict(r.stated.items) != r.stated]
        assert len(false) >= max(0.7 * len(doubts), 3)
    assert doubted >= 3


def test_whole_groupings_save_questions():
    def questions(regroups, seed):
        truth = small(seed, 20)
        teaching, person = Teaching(truth.items, seed=seed), Person(truth, seed, regroups=regroups)
        while teaching.tree != truth and not teaching.status.passed:
            person.reply(teaching)
        return teaching.status.rounds

    assert sum(questions(True, s) for s in range(3)) < 0.7 * sum(
        questions(False, s) for s in range(3)
    )


def test_names_alone_are_a_good_start():
    need_names_model()
    teaching, person = (
        Teaching(ANIMALS.items, features="names", seed=0),
        Person(ANIMALS, 0, regroups=True),
    )
    for _ in range(30):
        person.reply(teaching)
    assert error(teaching.tree, ANIMALS) <= 0.1
    done = run(
        "compare",
        "--tree",
        "animals",
        "--features",
        "names",
        "--agents",
        "consistent",
        "--episodes",
        2,
    )
    assert done.returncode == 0, done.stderr


def test_being_offline_is_explained(tmp_path, monkeypatch):
    pytest.importorskip("fastembed")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    done = run("teach", "animals", "--features", "names", "--session", tmp_path / "log", input="")
    assert done.returncode == 1 and "Run this once while online" in done.stderr
    assert not (tmp_path / "log").exists()


def lie(teaching, truth):
    a, b, c = next(t for t in combinations(teaching.ask().leaves, 3) if truth.answer(*t) != 1)
    teaching.tell((a, c, b))


def test_a_surprise_is_confirmed_before_it_costs_the_run(tmp_path):
    truth = small(1, 14)
    with Teaching(truth.items, tmp_path / "log", seed=0) as teaching:
        status, question, tree = start_trial(teaching, truth), teaching.ask(), teaching.tree
        lie(teaching, truth)
    with Teaching(truth.items, tmp_path / "log") as teaching:
        assert (teaching.ask(), teaching.tree) == (question, tree)
        assert teaching.question.reason == "confirming" and teaching.status[2:] == status[2:]
        teaching.tell("accept")
        assert teaching.status.passed == status.passed + 1
        lie(teaching, truth)
        lie(teaching, truth)
        assert teaching.status.passed == 0 and teaching.status.needed > status.needed


def test_a_certificate_survives_one_slip():
    truth = small()
    teaching = Teaching(truth.items, seed=0)
    finish(teaching, truth)
    lie(teaching, truth)
    assert len(teaching.ask()) == 3
    reply(teaching, truth, 3)
    assert teaching.status.certified and teaching.tree == truth


def test_a_trial_is_as_long_as_its_promise_needs():
    """A tree with an error of ε fails each draw with chance ε × 0.9 a showing, or more."""
    truth = small()
    teaching = Teaching(truth.items, seed=0)
    finish(teaching, truth)
    draws = teaching.status.passed
    assert (1 - 0.09) * (1 - 0.081) ** (draws - 1) <= 0.05 / 2 < (1 - 0.081) ** (draws - 2)


def test_a_true_part_does_not_pass_a_random_question():
    truth = small(1, 14)
    teaching = Teaching(truth.items, seed=0)
    status, question = start_trial(teaching, truth), teaching.ask()
    teaching.tell(question.restrict(question.items[:4]))
    assert teaching.status[2:] == status[2:] and teaching.ask() == question
    assert teaching.tell(question.to_nested()).kind == "accept"
    assert teaching.status.passed == status.passed + 1


def test_replies_record_who_and_when(tmp_path):
    began = datetime.now(UTC) - timedelta(seconds=1)
    for person in ("first", "second"):
        with Teaching(small().items, tmp_path / "log", by=person) as teaching:
            reply(teaching, small())
    assert [said.by for said in teaching.replies] == ["first", "second"]
    for said in teaching.replies:
        assert began < datetime.fromisoformat(said.time) < datetime.now(UTC) and said.seconds >= 0


def write_list(folder, tree):
    (folder / "items.txt").write_text("\n".join(tree.items), encoding="utf-8")
    return folder / "items.txt"


def start_trial(teaching, truth):
    while teaching.status.passed < 3:
        reply(teaching, truth)
    return teaching.status


@pytest.mark.parametrize("upset", ["skip", "undo", "epsilon", "items"])
def test_what_fails_a_trial_lengthens_the_next(upset, tmp_path):
    truth = small(1)
    with Teaching(truth.items, tmp_path / "log", seed=0) as teaching:
        before = start_trial(teaching, truth)
        teaching.ask()
        teaching.tell("skip") if upset == "skip" else teaching.undo() if upset == "undo" else None
        live = teaching.status
    options = {"epsilon": 0.0999} if upset == "epsilon" else {}
    with Teaching(
        [*truth.items, *["new"] * (upset == "items")], tmp_path / "log", **options
    ) as teaching:
        assert teaching.status.passed == 0 and teaching.status.needed > before.needed
        assert upset not in ("skip", "undo") or teaching.status[2:] == live[2:]
        assert len(teaching.replies) == before.rounds + {"skip": 1, "undo": -1}.get(upset, 0)


def test_quitting_neither_loses_a_trial_nor_dodges_a_question(tmp_path):
    truth = small(1, 14)
    with Teaching(truth.items, tmp_path / "log", seed=0) as teaching:
        status, question, tree = start_trial(teaching, truth), teaching.ask(), teaching.tree
        shutil.copy(tmp_path / "log", tmp_path / "killed")
    for name in ("log", "killed"):
        with Teaching(truth.items, tmp_path / name) as teaching:
            assert (teaching.ask(), teaching.tree, teaching.status[2:]) == (
                question,
                tree,
                status[2:],
            )


def test_a_log_cut_anywhere_keeps_every_whole_reply(tmp_path):
    truth = small()
    with Teaching(truth.items, tmp_path / "log", seed=0) as teaching:
        reply(teaching, truth, 4)
    content = (tmp_path / "log").read_bytes()
    for cut in [*range(content.index(b"\n"), len(content), 97), len(content) - 1]:
        (tmp_path / "cut").write_bytes(content[:cut])
        whole = len(re.findall(rb'"event": "reply".*\}', content[:cut]))
        for extra in range(2):
            with pytest.MonkeyPatch.context() as patch:
                patch.setattr("pc_agents.teaching.session_file.note", lambda message: None)
                with Teaching(truth.items, tmp_path / "cut") as teaching:
                    assert len(teaching.replies) == whole + extra
                    reply(teaching, truth)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"my thesis", "not a teaching session"),
        (b'{"format": 1}\n', "not a teaching session"),
        (b"\x89PNG\x00\xff", "not a teaching session"),
        (b'{"kind": "pc-gym teaching session", "format": 3}\n', "has format 3"),
        (
            b'{"kind": "pc-gym teaching session", "format": 1, "seed": 0}\n{"eve\n{}\n',
            "line 2, is damaged",
        ),
    ],
)
def test_other_files_are_left_alone(content, message, tmp_path):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        Teaching(["abc", "def", "ghi"], tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == content


@pytest.mark.parametrize("first", [4, 9])
def test_the_list_of_items_can_change(first, tmp_path):
    truth = small(2, 12)
    with Teaching(truth.items[:first], tmp_path / "log", seed=0) as teaching:
        finish(teaching, truth)
        replies = len(teaching.replies)
    with pytest.warns(UserWarning, match="'n00' left the list"):
        teaching = Teaching(truth.items[1:], tmp_path / "log")
    with teaching:
        assert teaching.items == truth.items[1:] and len(teaching.replies) == replies
    with pytest.raises(ValueError, match="a session on other items"):
        Teaching(ANIMALS.items, tmp_path / "log")
    with Teaching(truth.items, tmp_path / "log") as teaching:
        finish(teaching, truth)
        assert error(teaching.tree, truth) <= 0.1


def test_a_correct_draft_survives_with_its_names():
    teaching = Teaching(ANIMALS.items, start="animals", seed=0)
    while not teaching.status.certified:
        reply(teaching, ANIMALS)
        assert teaching.tree.to_newick() == ANIMALS.to_newick() and teaching.status.rounds < 100


def test_a_wrong_draft_is_mended_and_keeps_its_names():
    text = ANIMALS.to_newick()
    draft = (
        text.replace("tuna", "@")
        .replace("dolphin", "tuna")
        .replace("@", "dolphin")
        .replace("(cat,lion)Felids", "cat")
    )
    with pytest.warns(UserWarning, match="lacks 'lion'"):
        teaching = Teaching(ANIMALS.items, start=draft, seed=0, epsilon=0.05)
    finish(teaching, ANIMALS)
    assert error(teaching.tree, ANIMALS) <= 0.05
    assert (
        len(set(teaching.tree.nodes(single=True)[1]) & set(ANIMALS.labels.values()))
        >= len(ANIMALS.labels) - 3
    )


def test_names_follow_their_items(tmp_path):
    truth = small()
    with Teaching(truth.items, tmp_path / "log", seed=0) as teaching:
        items = teaching.ask().items
        teaching.name(items, "first")
        teaching.name(items, "All")
        assert "All" in teaching.ask().labels.values()
        finish(teaching, truth)
    with Teaching(truth.items, tmp_path / "log") as teaching:
        assert teaching.tree.labels == {teaching.tree.group(items): "All"}
        assert teaching.tree == truth


def test_skipped_items_get_a_rest():
    teaching = Teaching(ANIMALS.items, seed=0)
    skipped = set(teaching.ask().items)
    teaching.tell("skip")
    assert not skipped & set(teaching.ask().items)


@pytest.mark.parametrize("agent", ["consistent", "tree-variance", "ppo"])
def test_other_agents_can_ask(agent):
    teaching = Teaching(small().items, agent=agent, seed=0)
    finish(teaching, small())
    assert error(teaching.tree, small()) <= 0.1


def test_exports_on_end_of_input_and_never_over_an_input(tmp_path):
    items = write_list(
        tmp_path, Tree.from_nested(["=1+1", "<b>&", "[red]$x$", "ねこ", "it's", "a_b c"])
    )
    exports = [
        f"--export={tmp_path / ('out' + suffix)}"
        for suffix in (".nwk", ".txt", ".csv", ".svg", ".png")
    ]
    done = run(
        "teach", items, "--session", tmp_path / "log", *exports, input="n 1 2 My group\nt\nh\n?\n"
    )
    assert done.returncode == 0 and "[red]$x$" in done.stdout and "--features names" in done.stdout
    trees = [pc_gym.read_tree(tmp_path / f"out{suffix}") for suffix in (".nwk", ".txt", ".csv")]
    assert trees[0] == trees[1] == trees[2] and all(
        "My group" in tree.labels.values() for tree in trees
    )
    assert "&lt;b&gt;&amp;" in (tmp_path / "out.svg").read_text("utf-8")
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")
    refused = run("teach", items, "--session", tmp_path / "log", "--export", items, input="")
    assert refused.returncode == 1 and "would overwrite" in refused.stderr


def test_a_session_of_format_1_still_opens(tmp_path):
    """Never regenerate the fixture: it stands for the files that users have."""
    shutil.copy(FIXTURE, tmp_path / "log")
    truth = ANIMALS.restrict(
        ["bat", "cat", "dolphin", "duck", "eagle", "frog", "tuna", "whale", "zebra"]
    )
    with Teaching(truth.items, tmp_path / "log") as teaching:
        assert {r.kind for r in teaching.replies} == {"accept", "skip", "together", "equal", "name"}
        assert teaching.tree == truth and teaching.status.certified
        assert {"Birds", "鯨類"} <= set(teaching.tree.labels.values())
        before = teaching.tree.to_newick(), list(map(str, teaching.replies))
    assert (tmp_path / "log").read_bytes() == FIXTURE.read_bytes()
    with Teaching(truth.items, tmp_path / "log") as teaching:
        reply(teaching, truth)
    header, *events = (tmp_path / "log").read_text("utf-8").splitlines()
    assert (
        json.loads(header)["format"] == 2
        and events[:-1] == FIXTURE.read_text("utf-8").splitlines()[1:]
    )
    with Teaching(truth.items, tmp_path / "log") as teaching:
        assert (teaching.tree.to_newick(), list(map(str, teaching.replies[:-1]))) == before
        assert teaching.status.certified


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("not JSON", "it is not a whole JSON object"),
        ("[1]", "it is not a whole JSON object"),
        ('{"event": "reply"}', "it lacks the field 'shown'"),
        ('{"event": "withdraw", "number": 99}', "there is no reply 99"),
        ('{"event": "tree", "tree": 5}', "a field holds the wrong kind of value"),
        (
            '{"event": "tree", "tree": {"parents": [-1, 0, 0], "names": [null, "x", "y"]}}',
            "unknown",
        ),
    ],
)
def test_a_damaged_line_is_explained(line, reason, tmp_path):
    Teaching(["a", "b", "c"], tmp_path / "log").close()
    with (tmp_path / "log").open("a") as file:
        file.write(line + "\n")
    with pytest.raises(ValueError, match=f"line 4, is damaged: .*{reason}"):
        Teaching(["a", "b", "c"], tmp_path / "log")


def test_a_useless_draft_does_not_look_settled():
    truth = pc_gym.read_tree("animals")
    for seed in range(3):
        shuffled = np.random.default_rng(seed).permutation(truth.leaves).tolist()
        draft = pc_gym.Tree.from_heights(shuffled, truth.height)
        with Teaching(truth.items, start=draft, seed=seed) as teaching:
            for _ in range(8):
                teaching.ask()
                assert teaching.status.settled < 0.1
                reply(teaching, truth)


def test_a_tree_that_one_question_shows_whole_is_soon_certified():
    truth = small(0, 5)
    teaching = Teaching(truth.items, seed=0)
    finish(teaching, truth)
    # A wrong tree survives the first showing with chance 0.1, and each later draw with 0.19.
    assert teaching.tree == truth and teaching.status.passed <= 3
    assert 0.1 * 0.19 ** (teaching.status.passed - 1) <= 0.05 / 2


def test_a_hierarchy_does_not_replace_the_tree_of_a_format_1_session(tmp_path):
    items = ["a", "b", "c", "d"]
    lines = [
        {"kind": "pc-gym teaching session", "format": 1, "seed": 0},
        {"event": "settings", "epsilon": 0.1, "delta": 0.05, "items": items, "draft": None},
        {
            "event": "reply",
            "number": 1,
            "reply": "accept",
            "shown": [items[:2], *items[2:]],
            "blind": False,
        },
        {"event": "tree", "tree": {"parents": [-1, 0, 1, 1, 0, 0], "names": [None, None, *items]}},
    ]
    (tmp_path / "log").write_text("".join(json.dumps(line) + "\n" for line in lines))
    with pytest.warns(UserWarning, match="--start applies it"):
        teaching = Teaching("((a,c),(b,d));", tmp_path / "log")
    with teaching:
        assert teaching.tree == Tree.from_nested([["a", "b"], "c", "d"])


def test_an_unknown_agent_leaves_no_session(tmp_path):
    with pytest.raises(ValueError, match="desiner"):
        Teaching(small().items, tmp_path / "log", agent="desiner")
    assert not (tmp_path / "log").exists()
