"""What to say where the `torch` extra is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from fewlabels.core.errors import InputError


@contextmanager
def needing_torch() -> Iterator[None]:
    """Around the import of torch, of safetensors, or of a module that uses them."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            'AGILE needs PyTorch and safetensors. In the folder of fewlabels, run: pip install ".[torch]"'
        ) from error
