"""`fewlabels serve`."""

import shlex
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from fewlabels.cli.options import ITEM_DEFAULTS, MODEL_DEFAULTS, ItemOptions, ModelOptions
from fewlabels.cli.projects import make

if TYPE_CHECKING:
    from fewlabels.project import Project


@Parameter(name="*", group=Group("The server", sort_key=0))
@dataclass(frozen=True, kw_only=True)
class Serving:
    """Where to serve.

    Parameters
    ----------
    port
        By default the project's last, or any free one.
    browser
        Open the workbench in a browser.
    public_url
        The address under which a team reaches the server through a proxy, such as https://labels.example.org.
    host
        The network interface to listen on. Any but loopback needs --public-url.
    """

    port: int | None = None
    browser: Annotated[bool, Parameter(negative="--no-browser")] = True
    public_url: str | None = None
    host: str = "127.0.0.1"


SERVING_DEFAULTS = Serving()


def serve(
    project: Path,
    /,
    *,
    serving: Serving = SERVING_DEFAULTS,
    model: ModelOptions = MODEL_DEFAULTS,
    reading: ItemOptions = ITEM_DEFAULTS,
) -> None:
    """Label in the browser, alone or as a team.

    Parameters
    ----------
    project
        A project's folder. Or items, such as a folder of images: their project is made beside them, with -project
        added to the name, and the same command carries on with it later.
    """
    with _opened(project, model, reading) as opened:
        run(opened, serving)


def _opened(path: Path, model: ModelOptions, reading: ItemOptions) -> "Project":
    from fewlabels.cli.inputs import names
    from fewlabels.cli.terminal import tell
    from fewlabels.core.errors import InputError
    from fewlabels.project import Project
    from fewlabels.project.store import FILE

    if not path.exists():
        raise InputError(f"There is no {path}. Give a project's folder, or a folder of images.")
    if (path / FILE).exists() or any(path.glob("items-????????.parquet")):
        if (model, reading) != (MODEL_DEFAULTS, ITEM_DEFAULTS):
            raise InputError(f"{path} is a project, whose options are set. To add classes or items: fewlabels update")
        return Project(path)
    folder = Path(f"{path.resolve() if path.name in ('', '..') else path}-project")
    usual = vars(MODEL_DEFAULTS) | vars(ITEM_DEFAULTS) | {"classes": model.classes}
    typed = {name: str(value) for name, value in (vars(model) | vars(reading)).items() if value != usual[name]}
    if not folder.exists():
        project = make(folder, path, model, reading)
        project.set(typed=typed)
        return project
    project = Project(folder)
    if not typed.items() <= project.log.settings.get("typed", {}).items():
        project.close()
        raise InputError(f"{folder} was made with other options. Leave them out, or make another with: fewlabels new")
    if missing := [name for name in names(model.classes) or [] if not project.log.classes.knows(name)]:
        project.add_classes(missing)
    tell(f"Carrying on with the project {folder}.")
    return project


def run(project: "Project", serving: Serving) -> None:
    """Serve until Ctrl-C, and let the owner in with a new link: of the earlier ones, only hashes are kept."""
    import threading
    import webbrowser
    from contextlib import suppress

    from fewlabels.cli.terminal import tell
    from fewlabels.workbench.serving import serve as serve_project

    def ready(local: str) -> None:
        owner = project.log.people.all[0].name
        tell(f"Serving {project.folder} at {local}" + (f" for {project.address}" if project.address != local else ""))
        if project.warning:
            tell(project.warning)
        if project.address.startswith("http:") and project.address != local:
            tell("Without https, the links and the images cross the network unencrypted.")
        link = project.invite(owner) if serving.browser or sys.stdout.isatty() else ""
        if sys.stdout.isatty():  # anything else may be a log
            tell(f"Your own link, with the owner's rights: {link}")
        else:
            tell(f"For the owner's link: fewlabels invite {shlex.join([str(project.folder), owner])}")
        tell("Stop with Ctrl-C. Labels are saved as they are given.")
        if serving.browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve_project(project, ready, host=serving.host, port=serving.port, public=serving.public_url)
