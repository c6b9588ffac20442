"""Reads log files as people save them: compressed or not, in any encoding that they name."""

import codecs
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from io import BufferedReader, RawIOBase
from itertools import chain
from pathlib import Path
from typing import IO, BinaryIO, cast

import webencodings

from logsim.display import printable
from logsim.errors import LogsimError
from logsim.kernel.scan import is_utf8
from logsim.reading.lines import whole_lines

STANDARD_INPUT = "-"
CHUNK_BYTES = 1 << 20  # about two milliseconds' work, against which handing it to a thread costs little
_PACKED_STARTS, _PACKED_ENDINGS = (b"\x1f", b"B", b"\xfd", b"("), (".gz", ".bz2", ".xz", ".zst")
_COUNTED_REPLACE = "logsim.replace"


class LogFiles(ExitStack):
    """The text of some files. With `rereadable`, pipes are first copied to unlinked temporary files."""

    def __init__(self, names: Sequence[str], encoding: str, rereadable: bool = False) -> None:
        super().__init__()
        bytes(16 * CHUNK_BYTES)  # once glibc has freed this, it keeps the memory of chunks rather than map it anew
        self.names = names
        self.opened_at = time.time()
        self.undecodable = 0  # bytes
        self.shows_progress = sys.stderr.isatty()
        self._encoding = encoding
        self._spools: dict[str, IO[bytes]] = {}
        if names.count(STANDARD_INPUT) > 1:
            raise LogsimError("standard input can be read only once")
        for name in dict.fromkeys(names):
            with _read_errors(name):
                if name != STANDARD_INPUT:
                    Path(name).stat()  # a misspelt name should not wait for the files before it
                if rereadable and (name == STANDARD_INPUT or not Path(name).is_file()):
                    self._spool(name)

    def text(self, name: str) -> Iterator[bytes]:
        """In UTF-8."""
        codecs.register_error(_COUNTED_REPLACE, self._replace)
        chunks = self._chunks(name)
        start = next(chunks, b"")
        chunks = chain([start], chunks)
        # Like any encoding, UTF-8 gives way to a byte order mark, and those start with one of the highest bytes.
        if webencodings.lookup(self._encoding) == webencodings.UTF8 and start < codecs.BOM_UTF8[:1]:
            for lines in whole_lines(chunks):
                yield lines if is_utf8(lines) else lines.decode(errors=_COUNTED_REPLACE).encode()
        else:
            yield from map(str.encode, webencodings.iter_decode(chunks, self._encoding, _COUNTED_REPLACE)[0])

    def _replace(self, error: UnicodeError) -> tuple[str, int]:
        assert isinstance(error, UnicodeDecodeError)
        self.undecodable += error.end - error.start
        return "\ufffd", error.end

    def _spool(self, name: str) -> None:
        spool = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        with self._open(name) as source:
            shutil.copyfileobj(source, spool)
        spool.flush()
        self._spools[name] = spool

    def _open(self, name: str) -> BinaryIO:
        if spool := self._spools.get(name):
            os.lseek(spool.fileno(), 0, os.SEEK_SET)
            return open(spool.fileno(), "rb", closefd=False)
        return sys.stdin.buffer if name == STANDARD_INPUT else Path(name).open("rb")

    def _chunks(self, name: str) -> Iterator[bytes]:
        with (
            _read_errors(name),
            self._open(name) as raw,
            _progress(raw, name, self.shows_progress) as advance,
            _unpacked(raw, name) as plain,
        ):
            while chunk := plain.read(CHUNK_BYTES):
                advance()
                yield chunk


def _unpacked(raw: BinaryIO, name: str) -> IO[bytes]:
    buffered = BufferedReader(cast(RawIOBase, raw))
    if not (buffered.peek(1).startswith(_PACKED_STARTS) or name.endswith(_PACKED_ENDINGS)):
        return buffered
    from xopen import xopen  # slow to import

    return xopen(buffered, "rb", threads=0)


@contextmanager
def _progress(raw: BinaryIO, name: str, wanted: bool) -> Iterator[Callable[[], None]]:
    """A bar on standard error, for input whose size is known. Yields what moves it on."""
    if not (wanted and raw.seekable()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(Path(name).name)), total=os.fstat(raw.fileno()).st_size)
        yield lambda: bar.update(task, completed=raw.tell())


@contextmanager
def _read_errors(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each compression library has errors of its own, some of them OSErrors with no number
        damaged = f"the compressed data is damaged or cut short ({error})"
        raise LogsimError(printable(f"cannot read {name}: {getattr(error, 'strerror', None) or damaged}")) from None
