"""Takes page.png, the picture of the teaching page. It needs Chromium."""

import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parent.parent
sys.path += [str(ROOT / "tests"), str(ROOT / "scripts")]

from browsing import Page, Server, chromium  # noqa: E402

import pc_gym  # noqa: E402
from benchmarks.person import Person, misplace  # noqa: E402
from pc_agents import Teaching  # noqa: E402

truth = pc_gym.read_tree("animals")
with tempfile.TemporaryDirectory() as name, chromium() as browser:
    folder = Path(name)
    pc_gym.write_tree(misplace(truth, 4, 1)[0], folder / "draft.nwk")
    with Teaching(folder / "draft.nwk", folder / "log.jsonl", seed=1) as teaching:
        for _ in range(2):
            Person(truth, 0).reply(teaching)
    with Server(folder, "draft.nwk") as server:
        person = Page(browser, server.address, viewport={"width": 1200, "height": 720})
        person.page.wait_for_timeout(1500)
        person.card(person.tree().leaves[-1]).click()
        person.card(person.tree().leaves[0]).hover()
        person.page.screenshot(path=ROOT / "docs" / "page.png")
