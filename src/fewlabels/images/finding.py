"""Which files below a folder are images."""

import os
import re
from pathlib import Path

from fewlabels.core.errors import InputError, count, listing

SUFFIXES = (".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
SLIDE_SUFFIXES = (".bif", ".btf", ".dcm", ".mrxs", ".ndpi", ".qptiff", ".scn", ".svs", ".svslide")

_ANY = "|".join(map(re.escape, SUFFIXES + SLIDE_SUFFIXES))
_SUFFIX = re.compile(rf"(\.ome)?({_ANY}|\.h5|\.hdf5)$", re.IGNORECASE)
_OTHER_IMAGES = (".czi", ".gif", ".heic", ".isyntax", ".jp2", ".lif", ".lsm", ".nd2", ".vsi")
_SYSTEM_FOLDERS = {"__MACOSX", "$RECYCLE.BIN", "@eaDir", "System Volume Information"}
_FORMATS = "TIFF, PNG, JPEG, BMP or WebP"


def without_suffix(file: str) -> str:
    """A file's name less the suffix of an image, or of an HDF5 file that stands for one.

    >>> without_suffix("A.1.ome.TIFF"), without_suffix("A.1")
    ('A.1', 'A.1')
    """
    return _SUFFIX.sub("", file)


def folder_of(path: Path) -> Path:
    """The folder that the names from `find_images` are below."""
    return path.parent if path.is_file() else path


def find_images(path: Path, slides: bool = False) -> tuple[list[str], list[str]]:
    """The sorted names of one image, or of those below a folder, and notes on any passed over.

    A name is a path with forward slashes. The formats of slide scanners count only with `slides`.
    """
    images, notes = ([path.name], []) if path.is_file() else _below(path)
    whole = [] if slides else [name for name in images if name.lower().endswith(SLIDE_SUFFIXES)]
    remedy = "Add --tile 256 to cut slides into tiles of that many pixels, and --mpp 0.5 to cut them at about 20x."
    # DICOM files may well be the radiographs that the other images were exported from.
    if len(whole) == len(images) or 2 * sum(not name.lower().endswith(".dcm") for name in whole) >= len(images):
        raise InputError(f"{path} holds {count(len(whole), 'whole slide')}: {listing(whole, 3)}. {remedy}")
    if whole:
        notes.append(f"Left out {count(len(whole), 'whole slide')}: {listing(whole)}. {remedy}")
    return sorted(set(images) - set(whole)), notes


def _below(folder: Path) -> tuple[list[str], list[str]]:
    images: list[str] = []
    others: list[str] = []
    notes: list[str] = []
    waiting: list[tuple[str, tuple[Path, ...]]] = [("", ())]
    while waiting:
        prefix, above = waiting.pop()
        try:
            real = (folder / prefix).resolve()
            if any(parent.is_relative_to(real) for parent in above):  # a link that leads back up
                continue
            entries = list(os.scandir(real))
        except OSError as error:
            fault = f"Cannot open the folder {folder / prefix}: {error.strerror}."
            if not prefix:
                raise InputError(f"{fault} Check its name and permissions.") from error
            notes.append(f"{fault} Its images are left out.")
            continue
        for entry in entries:
            name, path = entry.name.lower(), prefix + entry.name
            if name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            if Path(entry).is_dir() if entry.is_symlink() else entry.is_dir():
                waiting.append((path + "/", (*above, real)))
            elif name.endswith(_OTHER_IMAGES):
                others.append(path)
            elif name.endswith(SUFFIXES + SLIDE_SUFFIXES) and (entry.is_symlink() or entry.is_file()):
                # A name in a foreign encoding could not be written to a sheet, nor matched from one.
                if (shown := path.encode(errors="replace").decode()) == path:
                    images.append(path)
                else:
                    notes.append(f"{shown} is left out: its name is not valid text. Rename it.")
    if others:
        notes.append(
            f"Left out {count(len(others), 'image')} in a format that is not read: {listing(sorted(others))}. "
            f"Export as {_FORMATS}."
        )
    if not images:
        advice = " ".join(sorted(notes)[:3]) or f"Give a folder with {_FORMATS} files in it or its subfolders."
        raise InputError(f"{folder} holds no images that can be read. {advice}")
    return sorted(images), sorted(notes)
