"""Finds a model's files: in a folder, in the hub's cache on this machine, or on the hub."""

from importlib.util import find_spec
from pathlib import Path

from logsim.display import shortened
from logsim.errors import LogsimError
from logsim.query.meaning.settings import DEFAULT_MODEL

CONFIG, POOLING, PIECES, WEIGHTS = FILES = (
    "config.json",
    "1_Pooling/config.json",
    "sentencepiece.bpe.model",
    "model.safetensors",
)

# A change to the default model on the hub must not change the codes that users have stored.
_REVISIONS = {DEFAULT_MODEL: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5"}
_EXTRA = ("huggingface_hub", "ml_dtypes", "numpy", "safetensors", "sentencepiece", "threadpoolctl")


def has_extra() -> bool:
    return all(map(find_spec, _EXTRA))


def require_extra() -> None:
    if not has_extra():
        raise LogsimError("search by meaning needs an extra: pip install 'logsim[semantic]'")


def find_model(model: str) -> Path | None:
    """The model's folder, if it is on this machine. It uses no network."""
    if (folder := Path(model).expanduser()).is_dir() or model.startswith((".", "/", "~")) or model.count("/") != 1:
        if lacking := [name for name in FILES if not (folder / name).is_file()]:
            raise LogsimError(f"meaning.model: {folder} is not a model's folder: it has no {lacking[0]}")
        return folder
    from huggingface_hub import try_to_load_from_cache

    try:
        paths = [try_to_load_from_cache(model, name, revision=_REVISIONS.get(model)) for name in FILES]
    except ValueError:
        raise LogsimError(f"meaning.model: {model!r} is neither a folder nor the name of a model") from None
    return Path(str(paths[0])).parent if all(isinstance(path, str) for path in paths) else None


def fetch_model(model: str) -> Path:
    """The model's folder, after downloading it if need be."""
    require_extra()
    if folder := find_model(model):
        return folder
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(model, name, revision=_REVISIONS.get(model)) for name in FILES]
    except Exception as error:  # the hub's client lets those of its HTTP library through
        cause = shortened(" ".join(str(error.__cause__ or error).split()), 160)
        raise LogsimError(f"cannot download {model} ({cause}); meaning.model can name a folder that holds it") from None
    return Path(paths[0]).parent
