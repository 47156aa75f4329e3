"""The contract of a large image in which items lie."""

from typing import Any, Protocol

from numpy.typing import NDArray


class Scene(Protocol):
    """A slide or a multiplex image, read a part at a time. Any number of threads may read at once.

    Places and sizes are in full-resolution pixels, with the origin at the top left.
    """

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height."""
        ...

    @property
    def mpp(self) -> float | None:
        """The side of a pixel in µm, where it is known."""
        ...

    @property
    def channels(self) -> tuple[str, ...]:
        """The names of the channels, or none for grey and for red, green and blue."""
        ...

    def read(self, x: int, y: int, width: int, height: int, shrink: float = 1) -> NDArray[Any]:
        """A rectangle made `shrink` times smaller, of shape (rows, columns, channels), in the file's number type.

        It has `ceil(height / shrink)` rows and `ceil(width / shrink)` columns. What lies outside the image is
        background: white for colour, and else 0.
        """
        ...

    def mask(self, x: int, y: int, width: int, height: int, shrink: float = 1) -> NDArray[Any] | None:
        """For each pixel of the same rectangle, its cell's number (the end of the id) or 0. None with no cells."""
        ...
