"""Names the caches in a folder. It needs no extra, so that a daemon without meaning can remove them."""

from pathlib import Path


def cache_file(folder: Path, space: str) -> Path:
    """Each space has a file of its own, so that the codes of two models never meet."""
    return folder / f"meaning-{space}.db"


def remove_caches(folder: Path, keep: Path | None = None) -> None:
    """A cache that no process keeps up would hold on to the vector of a leaked secret."""
    for path in set(folder.glob(cache_file(folder, "*").name)) - {keep}:
        path.unlink()
