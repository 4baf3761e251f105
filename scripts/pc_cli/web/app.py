"""The page's routes, and who may reach them."""

import io
import secrets
import threading
from pathlib import Path
from typing import Any

import flask
from werkzeug.exceptions import HTTPException

from pc_agents import Teaching
from pc_cli.exports import Exports
from pc_cli.web import actions, views
from pc_cli.web.images import Images
from pc_gym.files.export import WRITERS, tree_content

MAX_REQUEST = 2**18  # bytes
PAGE = Path(__file__).with_name("page")
# Some systems map .js to a type that browsers refuse for modules.
TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none';"
    " frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _same(given: str | None, secret: str | None) -> bool:
    return bool(given and secret and secrets.compare_digest(given.encode(), secret.encode()))


class Site:
    def __init__(self, teaching: Teaching, exports: Exports, port: int, secret: str) -> None:
        self.teaching, self.exports, self.secret = teaching, exports, secret
        self.hosts = {f"{host}:{port}".removesuffix(":80") for host in ("127.0.0.1", "localhost")}
        self.ticket: str | None = secrets.token_urlsafe(24)
        self.images, self.lock = Images(teaching.sources), threading.Lock()
        self.files = {path.name: path for path in PAGE.iterdir() if path.suffix in TYPES}

        self.app = app = flask.Flask(__name__, static_folder=None)
        app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST
        app.before_request(self.admit)
        app.after_request(self.add_headers)
        app.register_error_handler(HTTPException, lambda e: ({"problem": e.description}, e.code))
        app.register_error_handler(ValueError, lambda e: ({"problem": f"{e}"}, 400))
        app.register_error_handler(OSError, lambda e: ({"problem": f"it was not saved: {e}"}, 500))
        app.get("/open/<ticket>")(self.open)
        app.get(f"/{secret}/")(self.file)
        app.get(f"/{secret}/page/<name>")(self.file)
        app.get(f"/{secret}/view/<name>")(self.view)
        app.post(f"/{secret}/do/<name>")(self.do)
        app.get(f"/{secret}/image/<int:number>")(self.image)
        app.get(f"/{secret}/download/<suffix>")(self.download)

    def admit(self) -> None:
        request = flask.request
        host, origin = request.headers.get("Host"), request.headers.get("Origin")
        origins = [f"http://{host}", *[None] * (request.method in ("GET", "HEAD"))]
        if host not in self.hosts or origin not in origins:
            flask.abort(403, "this page answers only itself")
        if request.endpoint != "open" and not _same(request.path.split("/")[1], self.secret):
            flask.abort(403, "use the whole address that pc-gym teach printed")

    def add_headers(self, response: flask.Response) -> flask.Response:
        response.headers.update(HEADERS)
        is_image = response.mimetype == "image/webp"
        response.headers["Cache-Control"] = "private, max-age=600" if is_image else "no-store"
        return response

    def open(self, ticket: str) -> Any:
        with self.lock:
            if not _same(ticket, self.ticket):
                flask.abort(403, "this link has been used; use the address that was printed")
            self.ticket = None
        return flask.redirect(f"/{self.secret}/")

    def file(self, name: str = "index.html") -> Any:
        path = self.files.get(name) or flask.abort(404)
        return flask.send_file(path, TYPES[path.suffix])

    def view(self, name: str) -> Any:
        view = views.VIEWS.get(name) or flask.abort(404)
        with self.lock:
            return view(self.teaching, self.images)

    def do(self, name: str) -> Any:
        """A request says what the page showed. If that is out of date, nothing is done."""
        action = actions.ACTIONS.get(name) or flask.abort(404)
        try:
            body = actions.Body(flask.request.get_json())
        except RecursionError:
            raise ValueError("the request is nested too deeply") from None
        with self.lock:
            if body.text("version") != views.version(self.teaching):
                problem = "the session had already moved on, perhaps in another tab"
                return {"problem": problem, "state": views.state(self.teaching, self.images)}, 409
            message = action(self.teaching, body)
            return {"message": message, "state": views.state(self.teaching, self.images)}

    def image(self, number: int) -> Any:
        content = self.images.thumbnail(number) or flask.abort(404)
        return flask.Response(content, mimetype="image/webp")

    def download(self, suffix: str) -> Any:
        name = f"taxonomy.{suffix}"
        if f".{suffix}" not in WRITERS:
            flask.abort(404)
        with self.lock:
            content = tree_content(self.exports.tree(self.teaching), Path(name))
        return flask.send_file(io.BytesIO(content), "application/octet-stream", True, name)
