"""The page's port and secret. A session keeps them, so an open page outlasts a restart."""

import contextlib
import hashlib
import json
import os
import secrets
import socket
from pathlib import Path

import platformdirs

HOST = "127.0.0.1"


def listen(session: Path, port: int | None) -> tuple[socket.socket, str]:
    """A socket on loopback, and the secret for its address."""
    # The session's own folder may be shared, so the secret is kept among the user's own files.
    folder = platformdirs.user_state_path("partial-correction-gym") / "pages"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    record = folder / hashlib.sha256(bytes(session.resolve())).hexdigest()
    with contextlib.suppress(OSError, ValueError, TypeError):
        last_port, secret = json.loads(record.read_bytes())
        if port in (None, last_port):
            return socket.create_server((HOST, last_port)), secret
    # Whoever has taken the old port may have been sent the old secret.
    try:
        listener, secret = socket.create_server((HOST, port or 0)), secrets.token_urlsafe(24)
    except OSError as error:
        reason = os.strerror(error.errno or 0).lower()
        raise ValueError(f"cannot use port {port}: {reason}. Choose another --port") from None
    record.touch(0o600)
    record.write_text(json.dumps([listener.getsockname()[1], secret]))
    return listener, secret
