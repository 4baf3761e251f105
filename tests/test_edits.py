"""Direct edits, edited drafts, kept groups and the last pass."""

import shutil

import numpy as np
import pytest
from helpers import need_names_model, run, shared
from test_teach import ANIMALS, error, finish, reply, small, start_trial

import pc_gym
from benchmarks.person import Person, misplace
from pc_agents import Conflict, Teaching
from pc_agents.teaching.firm import Firm, Group
from pc_agents.teaching.keeping import keep_firm
from pc_agents.teaching.outline import Outline
from pc_gym import Tree

pytestmark = pytest.mark.filterwarnings("ignore::pc_gym.files.text.InputNote")

SHOP = (
    "(((apple,pear,plum)Fruit,(carrot,leek,kale)Vegetables)Produce,"
    "(milk,butter,cheese)Dairy,(tea,coffee,juice)Drinks)Shop;"
)
BOTH_WAYS = pytest.mark.parametrize("keep_groups", [False, True])


def paths(teaching):
    return {item: teaching.lookup.path(teaching.lookup.item(item)) for item in teaching.items}


def members(tree, name):
    """By the tree alone, and so apart from how the session tracks its groups."""
    parents, names = tree.nodes(single=True)
    inside = {v for v in set(parents) - {-1} if names[v] == name}
    assert len(inside) == 1
    for v, parent in enumerate(parents):
        inside |= {v} if parent in inside else set()
    return {names[v] for v in inside - set(parents)}


@BOTH_WAYS
@pytest.mark.parametrize(
    ("edit", "old", "new"),
    [
        (("move", "juice", "Fruit"), "plum)|coffee,juice", "plum,juice)|coffee"),
        (("move", "juice", "top level"), ",juice)Drinks", ")Drinks,juice"),
        (("move", "Drinks", "milk"), "cheese)Dairy,|Drinks)", "cheese,|Drinks)Dairy)"),
        (("group", ["tea", "coffee"], "Hot"), "tea,coffee", "(tea,coffee)Hot"),
        (("group", ["Dairy", "Drinks"], "Cold"), "(milk|Drinks", "((milk|Drinks)Cold"),
        (("rename", "Produce > Fruit", "Fruits"), "Fruit", "Fruits"),
        (("rename", "kale", "cabbage"), "kale", "cabbage"),
        (("merge", "Dairy", "Drinks"), ")Dairy,(", ","),
        (("merge", "Produce", "Fruit"), "((apple|plum)Fruit|Produce", "(apple|plum|Fruit"),
        (("dissolve", "Fruit"), "(apple,pear,plum)Fruit", "apple,pear,plum"),
        (("add", "kiwi", "Fruit"), "plum", "plum,kiwi"),
        (("remove", "leek"), "leek,", ""),
        (("limit_depth", 1), "((apple|Vegetables)Produce", "(apple|Vegetables"),
    ],
)
def test_an_edit_does_just_what_it_says_and_can_be_undone(edit, old, new, keep_groups, tmp_path):
    expected = SHOP
    for before, after in zip(old.split("|"), new.split("|"), strict=True):
        expected = expected.replace(before, after)
    expected = pc_gym.read_tree(expected).to_newick()
    with Teaching(SHOP, tmp_path / "log", keep_groups=keep_groups, seed=0) as teaching:
        original = teaching.tree.to_newick()
        getattr(teaching, edit[0])(*edit[1:])
        assert teaching.tree.to_newick() == expected and teaching.changes()
        shutil.copy(tmp_path / "log", tmp_path / "killed")
        for _ in range(3):
            teaching.ask()
            teaching.tell("accept")
        assert teaching.tree.to_newick() == expected
    with Teaching(SHOP, tmp_path / "killed") as teaching:
        assert teaching.tree.to_newick() == expected and teaching.keeps_groups == keep_groups
        teaching.undo()
        assert teaching.tree.to_newick() == original and not teaching.changes()
    with Teaching(SHOP, tmp_path / "killed") as teaching:
        assert teaching.tree.to_newick() == original


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("move", "Produce", "Fruit"), "inside itself"),
        (("move", "aple", "Dairy"), "the nearest are 'apple'"),
        (("rename", "Fruit", "Produce"), "a group of the same name"),
        (("rename", "Fruit", "Vegetables"), "merge the two"),
        (("rename", "tea", "milk"), "already an item"),
        (("rename", "tea", " "), "cannot be empty"),
        (("add", "tea"), "already an item"),
        (("remove", "Fruit"), "a group, not an item"),
        (("dissolve", "tea"), "no group"),
        (("merge", "Fruit", "Fruit"), "two different"),
        (("limit_depth", 0), "depth"),
    ],
)
def test_an_impossible_edit_changes_nothing(edit, message):
    teaching = Teaching(SHOP, keep_groups=True)
    with pytest.raises(ValueError, match=message):
        getattr(teaching, edit[0])(*edit[1:])
    assert not teaching.replies and not teaching.changes()


def test_edits_that_cannot_both_hold_conflict():
    teaching = Teaching(SHOP, seed=0)
    first = teaching.group(["tea", "coffee"], "Hot")
    with pytest.raises(Conflict, match="take coffee out of Hot") as caught:
        teaching.group(["coffee", "milk"], "Latte")
    assert [edit.number for edit in caught.value.replies] == [first.number]
    teaching.undo(first.number)
    teaching.group(["coffee", "milk"], "Latte")

    renamed = teaching.rename("plum", "prune")
    teaching.add("plum")
    with pytest.raises(Conflict, match="two items would be called 'plum'"):
        teaching.undo(renamed.number)


def test_an_edit_stands_against_replies_until_it_is_undone():
    teaching = Teaching(ANIMALS, seed=0)
    edit, told = teaching.move("dolphin", "Ray-finned fishes"), []
    for _ in range(12):
        teaching.ask_about("dolphin")
        assert "dolphin" in teaching.ask().items
        reply(teaching, ANIMALS)
        told += teaching.edits_against(teaching.replies[-1])
        assert "dolphin" in members(teaching.tree, "Ray-finned fishes")
    assert told and {said.number for said in told} == {edit.number}
    teaching.undo(edit.number)
    assert "dolphin" in members(teaching.tree, "Mammals")


def test_an_edit_overrules_the_replies_that_it_contradicts():
    truth = small()
    teaching = Teaching(truth.items, seed=0)
    finish(teaching, truth)
    edit = teaching.move(truth.leaves[0], truth.leaves[-1])
    wrong = {
        r.number
        for r in teaching.replies[:-1]
        if teaching.tree.restrict(r.stated.items) != r.stated
    }
    assert wrong == set(edit.overrules) != set() and not teaching.status.certified
    meant = teaching.tree
    finish(teaching, meant)
    assert teaching.tree == meant


def test_naming_costs_no_certificate():
    truth = small(1, 14)
    teaching = Teaching(truth.items, seed=0)
    status, question = start_trial(teaching, truth), teaching.ask()
    teaching.rename(teaching.unnamed_groups()[0], "First")
    teaching.rename(question.items[0], "renamed")
    assert teaching.status[2:] == status[2:] and "renamed" in teaching.ask().items


@pytest.mark.parametrize("seed", range(3))
def test_a_name_stays_with_its_items(seed):
    """It is given as soon as a question shows two of them rightly, and again later."""
    birds = members(ANIMALS, "Birds")
    teaching, person, named = (
        Teaching(ANIMALS.items, seed=seed),
        Person(ANIMALS, seed, regroups=True),
        set(),
    )
    teaching.group(["duck", "ostrich"], "Birds")
    for _ in range(45):
        shown = teaching.ask()
        if len(some := birds & set(shown.items)) > 1 and shown.group(some)[1] == len(some):
            teaching.name(sorted(some), "Birds")
            named |= some
        person.reply(teaching)
        inside = members(teaching.tree, "Birds")
        assert named <= inside and len(inside - birds) <= 3
    assert inside == birds and teaching.group_of("eagle") == "Birds"


def random_edit(teaching, rng):
    def node():
        nodes = list(teaching.lookup.outline.root.walk())
        chosen = nodes[rng.integers(len(nodes))]
        items = [teaching.lookup.names[key] for key in chosen.items()]
        return items[0] if chosen.is_item else items if chosen.unit is None else chosen.unit

    name = f"name{rng.integers(12)}"
    edits = [
        *[("move", node(), node())] * 3,
        ("group", [node(), node()], name),
        ("rename", node(), name),
        ("merge", node(), node()),
        ("dissolve", node()),
        ("add", name),
        ("remove", str(rng.choice(teaching.items))),
        ("undo", int(rng.integers(1, len(teaching.history.log.numbered) + 2))),
        ("undo",),
    ]
    kind, *arguments = edits[rng.integers(len(edits))]
    getattr(teaching, kind)(*arguments)


def random_reply(teaching, rng):
    shown = teaching.ask()
    if rng.random() < 0.3:
        teaching.tell(str(rng.choice(["accept", "skip"])))
    elif teaching.keeps_groups:
        teaching.tell({str(rng.choice(list(shown))): str(rng.choice(teaching.items))})
    elif rng.random() < 0.2:
        teaching.name(shown.leaves[:2], f"name{rng.integers(12)}")
    else:
        items = rng.permutation(shown.items)[: rng.integers(3, 7)].tolist()
        teaching.tell(Tree.from_heights(items, rng.integers(3, size=len(items) - 1)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", ["list", "draft", "kept"])
def test_whatever_is_said_the_edits_hold_and_the_file_has_it(kind, seed, tmp_path):
    rng, items = (
        np.random.default_rng(seed),
        pc_gym.read_tree(SHOP).items if kind == "list" else SHOP,
    )
    teaching, done = Teaching(items, tmp_path / "log", seed=seed, keep_groups=kind == "kept"), 0
    for step in range(60):
        try:
            (random_edit if rng.random() < 0.55 else random_reply)(teaching, rng)
            done += 1
        except ValueError as refusal:
            assert refusal.__traceback__ and len(str(refusal).split()) > 3
        outline = teaching.history.outline
        assert sorted(outline.root.items()) == sorted(teaching.history.firm.names)
        for unit, group in teaching.history.firm.groups.items():
            for pin in (
                pin for pin in group.pinned if isinstance(pin, str) and pin in outline.node
            ):
                assert outline.node[pin].is_within(outline.node[unit]), (step, pin, unit)
        if step % 10 == 9:
            before = (
                teaching.tree.to_newick(),
                list(map(str, teaching.replies)),
                teaching.status[2:],
            )
            teaching.close()
            teaching = Teaching(items, tmp_path / "log")
            after = teaching.tree.to_newick(), list(map(str, teaching.replies)), teaching.status[2:]
            assert after == before
    assert done > 35


@BOTH_WAYS
@pytest.mark.parametrize("copy_of", ["draft", "export"])
def test_an_edited_hierarchy_is_applied_on_resuming(copy_of, keep_groups, tmp_path):
    with Teaching(SHOP, tmp_path / "log", seed=0, keep_groups=keep_groups) as teaching:
        teaching.move("juice", "Fruit")
        teaching.rename("Dairy", "Chilled")
        text = SHOP if copy_of == "draft" else teaching.tree.to_newick()
    for old, new in [("butter,", ""), ("leek", "leek,butter,onion"), ("Drinks", "Beverages")]:
        text = text.replace(old, new)
    with pytest.warns(UserWarning, match="moved butter from .* to Vegetables"):
        teaching = Teaching(text, tmp_path / "log")
    with teaching:
        found = paths(teaching)
        assert found["butter"] == found["onion"] == ["Produce", "Vegetables"]
        assert found["juice"] == ["Produce", "Fruit"]
        assert found["milk"] == ["Chilled"] and found["tea"] == ["Beverages"]
    with Teaching(text, tmp_path / "log") as teaching:
        assert paths(teaching) == found and len(teaching.replies) == 3
        teaching.undo()
        assert paths(teaching)["butter"] == ["Chilled"]


def test_an_edited_export_can_undo_what_was_done_to_items(tmp_path):
    with Teaching(SHOP, tmp_path / "log", keep_groups=True) as teaching:
        teaching.add("kiwi", "Fruit")
        teaching.remove("leek")
        teaching.rename("tea", "chai")
        for item in ("juice", "milk", "butter"):
            teaching.move(item, "Fruit")
        text = teaching.tree.to_newick().replace("kiwi,", "").replace("kale", "kale,leek")
    with Teaching(text, tmp_path / "log") as teaching:
        assert teaching.tree.to_newick() == pc_gym.read_tree(text).to_newick()
        teaching.rename("chai", "green tea")
    with Teaching(text, tmp_path / "log") as teaching:
        assert teaching.group_of("green tea") == "Drinks" and "chai" not in teaching.items


def test_an_edited_hierarchy_says_which_replies_it_overrules(tmp_path):
    truth = pc_gym.read_tree(SHOP)
    with Teaching(SHOP, tmp_path / "log", seed=0) as teaching:
        reply(teaching, truth, 10)
    edited = SHOP.replace("(tea,coffee,juice)", "(tea,(coffee,milk)Latte,juice)").replace(
        "(milk,", "("
    )
    with pytest.warns(UserWarning, match=r"overrules replies \d"):
        teaching = Teaching(edited, tmp_path / "log")
    with teaching:
        assert teaching.tree.to_newick() == pc_gym.read_tree(edited).to_newick()
    shuffled = Tree.from_heights(
        np.random.default_rng(0).permutation(truth.items).tolist(), [1, 2, 1, 3] * 2 + [1, 2, 1]
    )
    with pytest.warns(UserWarning, match="it is the new draft. It contradicts replies"):
        Teaching(shuffled, tmp_path / "log").close()


@pytest.mark.parametrize("seed", range(3))
def test_kept_groups_find_misplaced_items_and_add_no_group(seed):
    truth = pc_gym.read_tree(shared("data/cifar100.nwk"))
    draft, misplaced = misplace(truth, 5, seed)
    teaching, person = Teaching(draft, keep_groups=True), Person(truth, seed)
    while teaching.tree != truth:
        person.reply(teaching)
        assert teaching.status.rounds <= 20 and len(teaching.tree.groups()) == len(truth.groups())
    assert sorted(change.split(" from ")[0] for change in teaching.changes()) == [
        f"moved {item}" for item in sorted(misplaced)
    ]


def test_names_show_the_misplaced_first_and_file_new_items():
    need_names_model()
    draft = SHOP.replace("cheese", "@").replace("carrot", "cheese").replace("@", "yogurt")
    items = [*pc_gym.read_tree(draft).items, "peach"]
    teaching = Teaching(items, start=draft, features="names", keep_groups=True)
    screen = teaching.ask()
    assert set(list(screen)[:2]) == {"cheese", "peach"} and screen["peach"] == "Fruit"
    assert teaching.group_of("peach") is None  # a guess is not filed until it is accepted
    teaching.tell({**screen, "cheese": "Dairy"})
    assert (teaching.group_of("peach"), teaching.group_of("cheese")) == ("Fruit", "Dairy")
    assert not teaching.status.certified
    teaching.ask()
    teaching.tell("accept")
    assert teaching.status.certified


def test_keeping_groups_needs_some(tmp_path):
    with pytest.raises(ValueError, match="needs a draft"):
        Teaching(ANIMALS.items, tmp_path / "log", keep_groups=True)
    assert not (tmp_path / "log").exists()


@pytest.mark.parametrize("levels", [1, 2, 3])
def test_a_depth_limit_only_removes_groups(levels):
    teaching = Teaching(ANIMALS, keep_groups=True)
    teaching.limit_depth(levels)
    assert set(teaching.tree.clades()) < set(ANIMALS.clades())
    assert max(map(len, paths(teaching).values())) == levels


def test_every_typed_edit(tmp_path):
    (tmp_path / "shop.nwk").write_text(SHOP)
    typed = """move juice to Fruit
        group tea, coffee as Hot to go
        rename Hot to go to Hot
        add kiwi to fruit
        add "ready to eat"
        remove leek
        merge Dairy into Drinks
        dissolve Produce
        about kiwi
        find KI
        t Fruit
        d
        changes
        group plum, kale
        f
        Purple
        Drinks
        h
        """
    done = run(
        "teach", "shop.nwk", "--session", "log", "--export", "out.nwk", cwd=tmp_path, input=typed
    )
    assert "Nothing changed" not in done.stdout and "Fruit > kiwi" in done.stdout
    assert "kiwi  (in Fruit)" in done.stdout and "Changes from the draft" in done.stdout
    expected = (
        "((apple,pear,juice,kiwi)Fruit,(carrot)Vegetables,(plum,kale)Purple,"
        "(milk,butter,cheese,(tea,coffee)Hot,'ready to eat')Drinks)Shop;"
    )
    assert (tmp_path / "out.nwk").read_text().strip() == pc_gym.read_tree(expected).to_newick()


def test_screens_in_a_terminal(tmp_path):
    (tmp_path / "shop.nwk").write_text(SHOP)
    words = "teach shop.nwk --session log --keep-groups --depth 1 --export out.nwk"
    done = run(*words.split(), cwd=tmp_path, input="1 Nowhere\n1 dairy\na\na\n")
    assert "1. apple   in Fruit" in done.stdout and "no item or group 'Nowhere'" in done.stdout
    assert "Certified after 3 questions" in done.stdout and "moved apple" in done.stdout
    tree = pc_gym.read_tree(tmp_path / "out.nwk")
    assert "apple" in members(tree, "Dairy") and "Produce" not in tree.labels.values()


def test_a_draft_is_mended_by_a_person_who_errs():
    draft, _ = misplace(ANIMALS, 2, 0)
    teaching, person = Teaching(draft, seed=0), Person(ANIMALS, 0, 0.1, 0.05)
    while not teaching.status.certified:
        person.reply(teaching)
        assert teaching.status.rounds < 400
    assert error(teaching.tree, ANIMALS) <= 0.1


def test_an_example_stays_when_a_group_around_it_must_leave():
    firm, tree = Firm(), Tree.from_nested([[["a", "b"], "c", "d"], "e", "f"])
    firm.list_items(tree.items)
    firm.groups[1] = Group("Inner", {"a", "b"}, pinned={"b": 1})
    firm.groups[2] = Group(
        "Outer", {"a", "c", "d"}, pinned=dict.fromkeys("acd", 2), barred={"b": 3}
    )
    kept = keep_firm(tree, Outline.of(tree), firm)
    assert sorted(kept.node[2].items()) == ["a", "c", "d"] and kept.node[1].items() == ["b"]
