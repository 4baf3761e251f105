"""Runs the page's server until it is interrupted."""

import logging
import signal
import threading
import webbrowser
from pathlib import Path

import click

from pc_agents import Teaching
from pc_cli.exports import Exports
from pc_cli.web.address import HOST, listen

try:
    from waitress.server import create_server

    from pc_cli.web.app import MAX_REQUEST, Site
except ModuleNotFoundError as error:
    raise ImportError(
        f"--web needs {error.name}, from an extra: pip install 'partial-correction-gym[web]'"
    ) from None


def serve(
    teaching: Teaching, exports: Exports, session: Path, port: int | None, opens_browser: bool
) -> None:
    listener, secret = listen(session, port)
    port = listener.getsockname()[1]
    site = Site(teaching, exports, port, secret)
    teaching.ask()  # any compiling is over before the address is shown
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # thumbnails come in bursts
    server = create_server(
        site.app,
        sockets=[listener],
        max_request_body_size=MAX_REQUEST,
        max_request_header_size=16384,
    )
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        click.echo(f"http://{HOST}:{port}/{secret}/")
        click.echo("Teach at that address. Ctrl-C stops the server.", err=True)
        if opens_browser:
            # Other users can read a command line, so the browser is given a link that works once.
            link = f"http://{HOST}:{port}/open/{site.ticket}"
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        server.run()
    except KeyboardInterrupt:
        pass
    finally:
        site.lock.acquire()  # a request that is under way ends before the session is closed
        server.close()
