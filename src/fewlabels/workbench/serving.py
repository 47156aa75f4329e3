"""Running the server: its address, and one at a time for a project."""

import gc
import os
import socket
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

import uvicorn

from fewlabels.core.errors import InputError
from fewlabels.project import Project
from fewlabels.project.folder import PORT
from fewlabels.workbench.app import make_app
from fewlabels.workbench.guard import LOOPBACK


def serve(
    project: Project,
    ready: Callable[[str], None],
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    public: str | None = None,
) -> None:
    """Serve a project until the process is stopped. `ready` gets the local address, once it takes connections.

    By default the port is the project's last, so that links keep working, or else any free one.
    """
    public = public and checked_address(public)
    if host not in LOOPBACK and not public:
        raise InputError(
            f"--host {host} opens the project to other machines. Give the address that they use with --public-url, "
            "best that of a proxy with TLS."
        )
    with _alone(project), closing(_listen(host, port, project.log.settings.get("port", PORT))) as listener:
        app, (name, port) = make_app(project, public), listener.getsockname()[:2]
        local = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        project.set(address=public or local, port=port)
        ready(local)
        gc.freeze()  # a full collection would walk all the modules and the log, with a rater waiting
        quiet: dict[str, Any] = {"access_log": False, "log_level": "warning", "server_header": False}
        # Unlike httptools, which uvicorn prefers where it finds it, h11 limits the size of the headers.
        config = uvicorn.Config(app, http="h11", ws="none", timeout_graceful_shutdown=3, **quiet)
        uvicorn.Server(config).run([listener])


def checked_address(address: str) -> str:
    """An address as a browser spells it in `Origin`, with any path and no slash at its end.

    >>> checked_address("HTTPS://Lab.example.org:443/tiles/")
    'https://lab.example.org/tiles'
    """
    try:
        parts = urlsplit(address)
        usual = parts.port == {"http": 80, "https": 443}[parts.scheme]
        if not parts.hostname or parts.query or parts.fragment or parts.username:
            raise ValueError(address)
    except (KeyError, ValueError):
        raise InputError(f"{address!r} is no address for a server. Give one like https://labels.example.org.") from None
    place = parts.netloc.rpartition(":")[0] if usual else parts.netloc
    return f"{parts.scheme}://{place.lower()}{parts.path.rstrip('/')}"


@contextmanager
def _alone(project: Project) -> Iterator[None]:
    """SQLite's lock on an empty file works on every system, and goes when the process does."""
    path = project.folder / "serving.lock"
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(closing(sqlite3.connect(path, timeout=2, isolation_level=None)))
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise InputError(f"Cannot lock {path}: {error}. It holds nothing, so delete it.") from error
            raise InputError(
                f"{project.folder} is being served already, at {project.address}. Use that server, or stop it first. "
                f"For a new link to it: fewlabels invite {project.folder} NAME"
            ) from error
        yield


def _listen(host: str, port: int | None, usual: int) -> socket.socket:
    # asyncio turns off Nagle's delay, which adds 40 ms to an answer, only on sockets that name their protocol.
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET, proto=socket.IPPROTO_TCP)
    try:
        if os.name == "posix":
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind((host, usual if port is None else port))
        listener.listen()
    except (OSError, OverflowError) as error:
        listener.close()
        if port is None:
            return _listen(host, 0, usual)
        raise InputError(f"Cannot serve at {host}, port {port}: {error}. Give another --port.") from error
    return listener
