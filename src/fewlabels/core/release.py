"""What results depend on besides the data: our code, and the libraries that compute."""

import sys
from functools import cache
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path

import fewlabels

_LIBRARIES = ("numba", "numpy", "pillow", "polars", "scikit-image", "scikit-learn", "scipy")


@cache
def release() -> dict[str, str]:
    """The version of each. Ours has a digest of the source, since two commits may have one number."""
    code = sha256()
    for file in sorted(Path(fewlabels.__file__).parent.rglob("*.py")):
        code.update(file.read_bytes())
    return {
        "Python": "{}.{}".format(*sys.version_info),
        "fewlabels": f"{fewlabels.__version__} (source {code.hexdigest()[:12]})",
        **{name: version(name) for name in _LIBRARIES},
    }
