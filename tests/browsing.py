"""A teaching server, and a person who uses its page in a real Chromium."""

import contextlib
import os
import shutil
import subprocess

from helpers import COMMAND, lacks

from pc_gym import Tree

READ_DRAWING = """() => {
  const read = (branch) => {
    const members = branch.querySelector(":scope > .members");
    return members ? [...members.children].map(read) : branch.querySelector("b").textContent;
  };
  return read(document.querySelector("#drawing > .branch"));
}"""


class Server:
    def __init__(self, folder, *arguments):
        self.command = [COMMAND, "teach", *map(str, arguments), "--session", "log.jsonl"]
        self.folder = folder
        self.start()

    def start(self):
        self.process = subprocess.Popen(
            [*self.command, "--web", "--no-browser"],
            cwd=self.folder,
            env={**os.environ, "XDG_STATE_HOME": str(self.folder / "state")},
            stdout=subprocess.PIPE,
            text=True,
        )
        self.address = self.process.stdout.readline().strip()
        assert self.address.startswith("http://127.0.0.1:")

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            self.kill()


@contextlib.contextmanager
def chromium():
    path = os.environ.get("PC_GYM_CHROMIUM") or shutil.which("chromium") or lacks("Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


class Page:
    """Knows only what the page shows."""

    def __init__(self, browser, address, **options):
        self.page = browser.new_page(**{"viewport": {"width": 1280, "height": 800}, **options})
        self.errors, self.requests = [], []
        self.page.on("pageerror", self.errors.append)
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.set_default_timeout(180_000)  # a reply may have to wait for compiling
        self.page.goto(address)
        self.page.get_by_role("heading", name="Question").wait_for()

    def text(self, selector):
        return self.page.locator(selector).inner_text()

    @contextlib.contextmanager
    def acting(self):
        """Wait until the page has the server's answer to what is done inside."""
        with self.page.expect_response(lambda response: "/do/" in response.url):
            yield
        self.page.locator("body[aria-busy=false]").wait_for()

    def press(self, key):
        with self.acting():
            self.page.keyboard.press(key)

    def tree(self):
        return Tree.from_nested(self.page.evaluate(READ_DRAWING))

    def card(self, item):
        return self.page.locator(".card").filter(has=self.page.get_by_text(item, exact=True))

    def group(self, kind, items):
        """The joint or the stem of the smallest group that holds the items."""
        branches = self.page.locator("#drawing .branch:has(> .members)")
        for item in items:
            branches = branches.filter(has=self.page.get_by_text(item, exact=True))
        return branches.last.locator(f"> .{kind}")

    def row(self, name):
        return self.page.get_by_role("treeitem").filter(has=self.page.get_by_text(name, exact=True))

    def drag(self, source, target):
        """With the mouse alone, since a place becomes one only once something is picked up."""
        mouse = self.page.mouse
        for end, action in [(source, mouse.down), (target, mouse.up)]:
            box = end.bounding_box()
            mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)
            action()

    def put(self, item, target, manner):
        if manner == "drag":
            self.drag(self.card(item), target)
        for control in [self.card(item), target] * (manner != "drag"):
            control.click() if manner == "click" else control.press("Enter")

    def rearrange(self, truth, manner):
        """Put each item right among those before it. True if any was wrong."""
        items, moves = self.tree().items, 0
        for count in range(3, len(items) + 1):
            item = items[count - 1]
            right = truth.restrict(items[:count])
            if self.tree().restrict(items[:count]) != right:
                around = min((clade for clade in right.clades() if item in clade), key=len) - {item}
                joins = len(around) > 1 and right.group(around)[1] > len(around)
                group = self.group("joint" if joins else "stem", around)
                self.put(item, group if len(around) > 1 else self.card(*around), manner)
                moves += 1
        assert self.tree() == truth.restrict(items)
        return moves > 0
