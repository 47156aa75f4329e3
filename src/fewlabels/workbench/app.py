"""The web application."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from anyio import CapacityLimiter
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from fewlabels.core.errors import InputError
from fewlabels.project import Project
from fewlabels.project.store import StoreError
from fewlabels.workbench.desk import Desk
from fewlabels.workbench.guard import Guard, Refusal
from fewlabels.workbench.routes import labelling, overview, owner, pictures, slides

STATIC = Path(__file__).with_name("static")
_PAINTERS = 3
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".woff2": "font/woff2"}


def make_app(project: Project, public: str | None = None) -> FastAPI:
    """The ASGI application of a project. It trains in the background for as long as it is served.

    `public` is the address under which a proxy offers it. Without one, it answers only under loopback's names.
    """
    desk = Desk(project)

    @asynccontextmanager
    async def training(_: FastAPI) -> AsyncIterator[None]:
        desk.background.start()
        try:
            yield
        finally:
            desk.background.stop()

    app = FastAPI(lifespan=training, openapi_url=None, redirect_slashes=False)
    app.state.desk, app.state.painters = desk, CapacityLimiter(_PAINTERS)
    app.add_middleware(Guard, log=project.log, public=public)
    for routes in (labelling, overview, pictures, slides, owner):
        app.include_router(routes.router, prefix="/api")
    for fault in (Refusal, InputError, RequestValidationError, HTTPException):
        app.add_exception_handler(fault, _refuse)
    for suffix, kind in _TYPES.items():  # Windows' registry has other ideas, and browsers then run no module
        mimetypes.add_type(kind, suffix)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"))
    return app


async def _refuse(_: Request, error: Any) -> Response:
    match error:
        case Refusal():
            return error.response()
        case InputError():
            return Refusal(503 if isinstance(error, StoreError) else 400, str(error)).response()
        case HTTPException():
            return Refusal(error.status_code, f"{error.detail}.").response()
    first = error.errors()[0]
    return Refusal(400, f"In the request's {'.'.join(map(str, first['loc']))}: {first['msg']}.").response()
