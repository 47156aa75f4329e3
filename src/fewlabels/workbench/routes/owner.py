"""What only the owner may do."""

import shutil
import tempfile
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask
from starlette.responses import FileResponse, Response

from fewlabels.core.errors import InputError
from fewlabels.project.exporting import write_labels
from fewlabels.project.learning import Snapshot
from fewlabels.workbench.guard import Refusal
from fewlabels.workbench.recording import record
from fewlabels.workbench.review import details, doubtful
from fewlabels.workbench.routes.common import MOST_ITEMS, Caller, Labelling, Text, TheDesk, classes_of, described


async def _only_owner(me: Caller) -> None:
    if not me.owner:
        raise Refusal(403, "Only the project's owner may do this.")


router = APIRouter(dependencies=[Depends(_only_owner)])


class Named(BaseModel):
    name: Text


class Invitation(Named):
    cost: float | None = None
    again: bool = False


class Pricing(Named):
    cost: float


class Renaming(Named):
    to: Text


class Merging(Named):
    into: Text


class NewClasses(BaseModel):
    names: list[Text] = Field(min_length=1, max_length=1000)


@router.get("/review")
def get_review(desk: TheDesk, me: Caller, n: Annotated[int, Query(ge=0, le=MOST_ITEMS)] = 20) -> dict[str, Any]:
    """Disputed and suspect labels, with all that is known of them."""
    with desk.reading():
        cases = doubtful(desk)
        first = list(cases)[:n]
        desk.shown.add(me.number, first)
        shown = zip(first, described(desk, first), strict=True)
        listed = [{**item, **details(desk, target, cases[target])} for target, item in shown]
        return {"items": listed, "total": len(cases)}


@router.post("/review")
def post_review(desk: TheDesk, me: Caller, body: Labelling) -> dict[str, Any]:
    """Settle labels."""
    return record(desk, me.number, body.key, lambda: body.said(desk, me.number), gold=True)


@router.get("/raters")
def get_raters(desk: TheDesk) -> dict[str, Any]:
    """Everyone who has been invited, or whose labels were imported."""
    with desk.reading():
        people, labels = desk.log.people, desk.log.labels
        last = {batch.who: batch.at for batch in labels.batches.values() if not batch.imported}
        active = {rater.number for rater in people.active}
        return {
            "raters": [
                {"name": rater.name, "owner": rater.owner, "active": rater.number in active, "cost": rater.cost}
                | {"labels": labels.given(rater.number), "last": last.get(rater.number)}
                for rater in people.all
            ]
        }


@router.post("/raters")
def post_rater(desk: TheDesk, body: Invitation) -> dict[str, str]:
    """Invite a colleague."""
    if (known := desk.log.people.find(" ".join(body.name.split()))) and known.owner:
        raise InputError(f"{known.name} is your own name, and its link would give all your rights. Give another name.")
    if known and known in desk.log.people.active and not body.again:
        raise InputError(
            f"{known.name} has a link already, and whoever shares the name shares the answers. Give another name, or "
            "choose New link."
        )
    link = desk.project.invite(body.name, body.cost)
    return {"name": desk.project.enlist(body.name).name, "link": link}


@router.post("/raters/cost")
def post_cost(desk: TheDesk, body: Pricing) -> dict[str, Any]:
    """Set the price of a rater's label."""
    desk.project.set_cost(body.name, body.cost)
    return get_raters(desk)


@router.post("/raters/revoke")
def post_revoke(request: Request, desk: TheDesk, body: Named) -> dict[str, Any]:
    """Stop a rater's links."""
    desk.project.revoke(body.name, keep=request.state.token)
    return get_raters(desk)


@router.post("/classes")
def post_classes(desk: TheDesk, body: NewClasses) -> dict[str, Any]:
    """Add classes."""
    desk.project.add_classes(body.names)
    return _classes(desk)


@router.post("/classes/rename")
def post_rename(desk: TheDesk, body: Renaming) -> dict[str, Any]:
    """Rename a class."""
    desk.project.rename_class(body.name, body.to)
    return _classes(desk)


@router.post("/classes/merge")
def post_merge(desk: TheDesk, body: Merging) -> dict[str, Any]:
    """Merge a class into another."""
    desk.project.merge_classes(body.name, body.into)
    return _classes(desk)


def _classes(desk: TheDesk) -> dict[str, Any]:
    with desk.reading():
        return {"classes": classes_of(desk)}


@router.post("/intake")
def post_intake(desk: TheDesk) -> dict[str, Any]:
    """Start to read the project's folder of images again."""
    return desk.background.take_in()._asdict()


@router.get("/export/labels.csv")
def get_labels(desk: TheDesk) -> Response:
    """The labels."""
    with tempfile.TemporaryDirectory() as folder:
        write_labels(path := Path(folder, "labels.csv"), Snapshot.of(desk.project))
        saved = {"Content-Disposition": 'attachment; filename="labels.csv"'}
        return Response(path.read_bytes(), headers=saved, media_type="text/csv")


@router.get("/export/results.zip")
def get_results(desk: TheDesk) -> Response:
    """The labels, the model, its predictions and the report."""
    folder = Path(tempfile.mkdtemp(prefix="fewlabels-"))
    state, message = desk.background.export(folder)
    if state != "done":
        shutil.rmtree(folder)
        raise Refusal(503, f"The results could not be made. {message} The labels alone can still be downloaded.")
    return FileResponse(str(message), filename="results.zip", background=BackgroundTask(shutil.rmtree, folder))
