"""What to say where the `torch` extra is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from fewlabels.core.errors import missing_extra


@contextmanager
def needing_torch() -> Iterator[None]:
    """Around the import of torch, of safetensors, or of a module that uses them."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise missing_extra("AGILE needs PyTorch and safetensors", "torch") from error
