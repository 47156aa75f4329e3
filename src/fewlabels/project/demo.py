"""A project to try the workbench on."""

from pathlib import Path

from fewlabels.core.errors import InputError
from fewlabels.core.outputs import whole_file
from fewlabels.project.folder import Project
from fewlabels.project.making import create_project

CLASSES = ("stroma", "stained gland", "background")
_TILE = 16


def demo_project(folder: Path) -> Project:
    """Open the demo's project in a folder, making it first if it is not there.

    The image is scikit-image's `immunohistochemistry`: colonic glands with FHL2 stained brown, from the Center for
    Microscopy and Molecular Imaging, with no known copyright restrictions.
    """
    from PIL import Image
    from skimage.data import immunohistochemistry

    if (folder / "project").exists():
        return Project(folder / "project")
    if (images := folder / "images").is_dir() and {path.name for path in images.iterdir()} - {"colon.png"}:
        raise InputError(f"{images} holds files of yours. Give another --out.")
    with whole_file(images / "colon.png") as draft:
        Image.fromarray(immunohistochemistry()).save(draft)
    project = create_project(folder / "project", images, CLASSES, reading={"tile": _TILE})
    project.set(name="Colon demo")
    return project
