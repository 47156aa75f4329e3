"""A text file in UTF-8 with line ends that polars knows, a piece at a time."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from fewlabels.core.errors import InputError

_READ = 2**18
_LONGEST_QUOTE = 2**24


class OpenQuote(Exception):
    """A quotation mark stays open for longer than any cell is."""


@dataclass(frozen=True)
class Text:
    """A file whose encoding is known, and whether some of its lines end in a lone carriage return."""

    path: Path
    encoding: str
    lone_returns: bool = False

    @classmethod
    def of(cls, path: Path) -> "Text":
        """Look through the whole file, since its only accent may be in the last line."""
        try:
            return cls(path, "utf-8-sig")._surveyed()
        except UnicodeError as error:
            start = bytes(error.args[1][: error.args[2] + 2])
        from charset_normalizer import from_bytes

        match = from_bytes(start, cp_isolation=["utf_16", "cp1252"], threshold=float("inf")).best()
        try:
            return cls(path, match.encoding if match is not None else "ascii")._surveyed()
        except UnicodeError as error:
            raise _unreadable(path) from error

    def _surveyed(self) -> "Text":
        lone = False
        for piece in self.pieces():
            lone = lone or (b"\r" in piece and piece.count(b"\r") != piece.count(b"\r\n"))
            if b"\0" in piece:
                raise _unreadable(self.path)
        return Text(self.path, self.encoding, lone)

    def pieces(self) -> Iterator[bytes]:
        """The text in pieces of whole lines."""
        for piece in self._cut():
            yield re.sub(rb"\r*\n|\r", b"\n", piece) if self.lone_returns else piece

    def _cut(self) -> Iterator[bytes]:
        held, decoder = list[bytes](), codecs.getincrementaldecoder(self.encoding)()
        with self.path.open("rb") as file:
            for raw in iter(partial(file.read, _READ), b""):
                data = decoder.decode(raw).encode()
                # A line feed may yet follow the last carriage returns. Zeros are passed on at once, to be refused.
                if end := len(data) * (b"\0" in data) or data.rfind(b"\n") + 1 or data.rstrip(b"\r").rfind(b"\r") + 1:
                    yield b"".join([*held, memoryview(data)[:end]])
                    held = []
                held.append(data[end:])
        yield b"".join([*held, decoder.decode(b"", True).encode()]).removesuffix(b"\x1a")

    def lines(self) -> Iterator[bytes]:
        """Each line, with its end."""
        return (line for piece in self.pieces() for line in io.BytesIO(piece))

    def rows(self, skip_lines: int, size: int) -> Iterator[list[bytes]]:
        """What follows some lines, in lists of pieces that hold about `size` bytes and end outside any quotes."""
        held, length, quoted = list[bytes](), 0, False
        for piece in _after(self.pieces(), skip_lines):
            if length >= size and piece and (end := _closing(piece) if quoted else 0) is not None:
                yield [*held, piece[:end]]
                held, length, quoted, piece = [], 0, False, piece[end:]
            elif length > size + _LONGEST_QUOTE and quoted:
                raise OpenQuote
            held.append(piece)
            length += len(piece)
            quoted ^= b'"' in piece and piece.count(b'"') % 2 == 1
        yield held


def _closing(piece: bytes) -> int | None:
    """The end of the first line that closes an open quote."""
    lines = io.BytesIO(piece)
    return lines.tell() if any(line.count(b'"') % 2 for line in lines) else None


def _after(pieces: Iterable[bytes], lines: int) -> Iterator[bytes]:
    for piece in pieces:
        while lines and piece:
            piece, lines = piece.partition(b"\n")[2], lines - 1
        yield piece


def _unreadable(path: Path) -> InputError:
    return InputError(f"{path} is not a table in a text encoding that can be read. Save it as CSV UTF-8.")


def utf8_bytes(path: Path) -> bytes:
    """A whole text file in UTF-8."""
    return b"".join(Text.of(path).pieces())
