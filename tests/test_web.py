"""The teaching page, in a real browser and over plain HTTP on loopback."""

import http.client
import json
import signal
import socket
from urllib.parse import urlsplit

import numpy as np
import pytest
from browsing import Page, Server, chromium
from helpers import random_tree, run
from PIL import Image
from test_edits import SHOP, members
from test_teach import ANIMALS, error, write_list

import pc_gym
from pc_agents import Teaching


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.nwk").write_text(SHOP)
    return tmp_path


def events(folder, kind):
    lines = map(json.loads, (folder / "log.jsonl").read_text("utf-8").splitlines())
    return [line for line in lines if line.get("event") == kind]


def download(person, suffix, folder):
    person.page.get_by_role("button", name="Download").click()
    with person.page.expect_download() as arrival:
        person.page.get_by_role("button", name=f"(.{suffix})").click()
    arrival.value.save_as(folder / f"out.{suffix}")
    person.page.keyboard.press("Escape")
    return folder / f"out.{suffix}"


def test_a_whole_session_in_a_browser(browser, tmp_path):
    with Server(tmp_path, write_list(tmp_path, ANIMALS), "--seed", 0) as server:
        person, address = Page(browser, server.address), server.address
        assert person.text("#introduction").count(".") == 2
        for turn in range(300):
            assert person.text("#question-title") == f"Question {turn + 1}"
            if turn == 10:
                server.kill()
                person.page.keyboard.press("a")
                person.page.get_by_text("The server is not answering").wait_for()
                assert len(events(tmp_path, "reply")) == 10
                server.start()
                assert server.address == address
                person.page.locator("#offline").wait_for(state="hidden")
                person.page.wait_for_timeout(1000)
            manner = ("drag", "click", "keys")[turn % 3]
            was_wrong = person.rearrange(ANIMALS, manner)
            with person.acting():
                if manner == "keys":
                    person.page.keyboard.press("c" if was_wrong else "a")
                else:
                    person.page.locator("#send" if was_wrong else "#accept").click()
            if person.page.locator("#certified").is_visible():
                break
        tree = pc_gym.read_tree(download(person, "nwk", tmp_path))
        assert turn < 200 and error(tree, ANIMALS) <= 0.1
        for suffix in ("csv", "xlsx", "md", "txt", "json"):
            assert pc_gym.read_tree(download(person, suffix, tmp_path)) == tree
        assert b"<svg" in download(person, "svg", tmp_path).read_bytes()
        assert Image.open(download(person, "png", tmp_path)).format == "PNG"
        assert not person.errors and all(
            address in url or "blob:" in url for url in person.requests
        )
        server.process.send_signal(signal.SIGTERM)
        assert server.process.communicate()[0] == "" and server.process.returncode == 0
    assert all(event["seconds"] >= 0 and event["time"] for event in events(tmp_path, "reply"))
    with Teaching(ANIMALS.items, tmp_path / "log.jsonl") as teaching:
        assert teaching.tree == tree and teaching.status.certified


def test_no_reply_goes_to_the_wrong_question(browser, tmp_path):
    with Server(tmp_path, "animals", "--agent", "tree-variance", "--seed", 0) as server:
        first, second = Page(browser, server.address), Page(browser, server.address)
        second.page.route("**/view/version", lambda route: None)  # so that it is left behind
        question = first.tree()
        first.page.reload()
        first.card(question.items[0]).wait_for()
        assert first.tree() == question
        with first.acting():
            first.page.locator("#skip").dblclick(delay=400)
        second.press("a")
        assert "moved on" in second.text("#message") and second.tree() == first.tree()
        assert [event["reply"] for event in events(tmp_path, "reply")] == ["skip"]
        first.press("u")
        assert first.tree().items == question.items


def test_one_move_says_nothing_of_the_other_items(browser, tmp_path):
    with Server(tmp_path, "animals", "--seed", 0) as server:
        person = Page(browser, server.address)
        leaves = person.tree().leaves
        first, last = (person.card(leaves[i]).locator("kbd").inner_text() for i in (0, -1))
        for key in (first, "Escape", first, last):
            person.page.keyboard.press(key)
        person.press("o")
        (event,) = events(tmp_path, "reply")
        assert event["reply"] == "together" and set(event["items"][:2]) == {leaves[0], leaves[-1]}

        group = min(person.tree().clades(), key=len)
        person.group("joint", group).click()
        person.page.keyboard.press("n")
        person.page.get_by_role("textbox", name="A name for the group").fill("Mine")
        person.press("Enter")
        assert "in Mine" in person.card(min(group)).inner_text() and not person.errors


def test_editing_the_whole_taxonomy(browser, shop):
    with Server(shop, "shop.nwk", "--seed", 0) as server:
        person = Page(browser, server.address)
        page = person.page
        with person.acting():
            person.drag(person.row("juice"), person.row("Fruit"))
        with person.acting():
            person.row("milk").locator(".grip").click()
            person.row("Drinks").click()
        page.get_by_label("Search").fill("KAL")
        assert page.get_by_role("treeitem").count() == 4
        page.keyboard.press("Enter")
        page.keyboard.press("Space")
        page.keyboard.press("ArrowUp")
        page.keyboard.press("ArrowUp")
        person.press("Space")
        page.get_by_label("Search").fill("")
        person.row("Dairy").dblclick()
        page.keyboard.type("<b>asu</b> 乳")
        person.press("Enter")
        person.row("Produce").locator(".fold").click()
        assert not person.row("apple").count()
        person.row("tea").click()
        page.get_by_role("button", name="Group with").click()
        person.row("coffee").click()
        person.press("Enter")
        page.get_by_role("button", name="Finish").click()
        page.get_by_label("A name for the group of").fill("Hot")
        person.press("Enter")
        page.get_by_text("made the group Hot in Drinks").wait_for()
        page.keyboard.press("Escape")
        with person.acting():
            page.get_by_role("button", name="Undo edit: moved milk").click()
        tree = pc_gym.read_tree(download(person, "nwk", shop))
    expected = (
        "(((apple,pear,plum,juice)Fruit,(carrot,leek)Vegetables,kale)Produce,"
        "(milk,butter,cheese)'<b>asu</b> 乳',((tea,coffee)Hot)Drinks)Shop;"
    )
    assert tree.to_newick() == pc_gym.read_tree(expected).to_newick()
    assert not events(shop, "reply") and not person.errors


def test_screens_with_images_and_awkward_names(browser, tmp_path):
    names = [
        "<img src=x onerror=alert(1)>",
        "ねこ",
        "قطة",
        "long " * 60 + "name",
        "W" * 90,
        "plain",
    ]
    rows = [f"{'AB'[i // 3]},{name},{i}.png" for i, name in enumerate(names)]
    (tmp_path / "items.csv").write_text("\n".join(["category,item,image", *rows]), "utf-8")
    for i in range(5):
        Image.new("RGB", (900, 600), (50 * i, 90, 200)).save(tmp_path / f"{i}.png")
    (tmp_path / "5.png").write_text("a secret")
    with Server(tmp_path, "items.csv", "--keep-groups") as server:
        person = Page(browser, server.address, viewport={"width": 360, "height": 700})
        page = person.page
        page.wait_for_load_state("networkidle")
        widths = page.locator("#drawing img").evaluate_all("all => all.map(i => i.naturalWidth)")
        assert widths == [128] * 5 and all(name in person.text("#drawing") for name in names)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        page.get_by_label("The group of ねこ").select_option(label="B")
        with person.acting():
            page.locator("#send").click()
        person.press("a")
        assert "confirmed twice" in person.text("#certified") and not person.errors
        assert "ねこ" in members(pc_gym.read_tree(download(person, "json", tmp_path)), "B")


def test_a_large_taxonomy_draws_only_the_rows_in_view(browser, tmp_path):
    tree = random_tree(2000, np.random.default_rng(0), 12)
    (tmp_path / "large.nwk").write_text(tree.to_newick())
    with Server(tmp_path, "large.nwk", "--keep-groups") as server:
        person = Page(browser, server.address)
        person.page.get_by_role("tree").press("End")
        person.row(tree.leaves[-1]).wait_for()
        assert person.page.get_by_role("treeitem").count() < 60


def test_only_the_page_itself_is_answered(shop):
    with Server(shop, "shop.nwk", "--keep-groups") as server:
        address = urlsplit(server.address)
        origin = {"Origin": f"http://{address.netloc}"}

        def status(path, body=None, **headers):
            connection = http.client.HTTPConnection(address.netloc)
            path = path if path.startswith("/") else address.path + path
            headers["Content-Type"] = "application/json"
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            status.content = response.read()
            return response.status

        assert status("view/state") == 200
        version = json.loads(status.content)["version"]
        accept = json.dumps({"version": version})
        assert status("/") == status("/wrong/view/state") == status("/open/wrong") == 403
        assert address.path.strip("/").encode() not in status.content
        assert status("view/state", Host=f"example.org:{address.port}") == 403
        assert status("view/state", Origin="http://example.org") == 403
        assert status("do/accept", accept) == status("do/accept", accept, Origin="null") == 403
        for path in [
            "page/../../log.jsonl",
            "page/..%2Fapp.py",
            "image/0",
            "download/py",
            "log.jsonl",
        ]:
            assert status(path) == 404
        assert status("do/accept", "", **origin, **{"Content-Length": str(2**20)}) == 413
        odd = {
            "version": version,
            "what": {},
            "name": "\ud800",
            "grouping": [[], [1]],
            "items": [1],
        }
        for body in ["{", "[]", "[" * 50_000, json.dumps(odd)]:
            for action in ["move", "rename", "grouping", "one-move", "screen", "name", "undo"]:
                assert status(f"do/{action}", body, **origin) == 400
        assert not events(shop, "screen") and not events(shop, "edit")
        assert [status("do/accept", accept, **origin) for _ in range(2)] == [200, 409]
        (record,) = (shop / "state").glob("*/pages/*")
        assert record.stat().st_mode & 0o077 == 0


def test_a_taken_port_is_explained(shop, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(shop / "state"))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        words = f"teach shop.nwk --session log --keep-groups --web --port {taken.getsockname()[1]}"
        done = run(*words.split(), cwd=shop)
    assert done.returncode == 1 and "already in use. Choose another --port" in done.stderr
