"""Builds the configuration. Flags beat `LOGSIM_*` variables, which beat the YAML file."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import msgspec

from logsim.config.schema import Config
from logsim.errors import LogsimError
from logsim.mining.settings import PinSettings
from logsim.section import Duration, Positive

DEEPEST = 4  # lists and mappings in a value, as in a pin's list of fields

_VARIABLE = re.compile(r"\$\$(?=\{)|\$\{(\w+)(?::-([^}]*))?\}")
_SHORT_VARIABLES = {
    "BROKERS": "kafka.brokers",
    "TOPIC": "kafka.topics",
    "GROUP": "kafka.group",
    "START": "kafka.start",
    "STATE": "state.directory",
    "LISTEN": "http.listen",
    "ENCODING": "input.encoding",
}
_KEY_TYPES = {
    f"{section.name}.{key.name}": key.type
    for section in msgspec.structs.fields(Config)
    for key in msgspec.structs.fields(section.type)
}
_PIN_KEY_TYPES = {key.name: key.type for key in msgspec.structs.fields(PinSettings)}
_BOOLEAN_WORDS = {"yes": "true", "on": "true", "no": "false", "off": "false"}


def _expanded(value: Any, environ: Mapping[str, str], path: str) -> Any:
    def replacement(found: re.Match[str]) -> str:
        name, default = found.groups()
        if name and name not in environ and default is None:
            raise LogsimError(
                f"{path}: the variable {name} is not set; write ${{{name}:-default}} if it may be missing"
            )
        return (environ.get(name) or default or "") if name else "$"

    def expanded(item: Any, depth: int) -> Any:
        if depth > DEEPEST:
            raise LogsimError(f"{path}: is nested too deeply")
        if isinstance(item, dict):
            return {key: expanded(inner, depth + 1) for key, inner in item.items()}
        if isinstance(item, list):
            return [expanded(inner, depth + 1) for inner in item]
        return _VARIABLE.sub(replacement, item) if isinstance(item, str) else item

    return (expanded(value, 0) or None) if value else value  # what expands to nothing is as good as left out


def _unknown(path: str) -> LogsimError:
    if path in _KEY_TYPES:
        return LogsimError(
            "{}: write `{}:` on a line of its own, and indent `{}:` under it".format(path, *path.split("."))
        )
    section, _, name = path.rpartition(".")
    paths = [*_KEY_TYPES, *Config.__struct_fields__]
    same_name = [known for known in paths if known.rpartition(".")[2] == name]
    siblings = [known.partition(".")[2] for known in _KEY_TYPES if known.startswith(f"{section}.")]
    misspelt = [f"{section}.{key}" for key in difflib.get_close_matches(name, siblings, cutoff=0.85)]
    nearest = difflib.get_close_matches(path, misspelt or same_name or paths, n=1, cutoff=0)[0]
    return LogsimError(f"{path}: unknown key; the nearest valid key is {nearest}")


def _from_file(path: Path, environ: Mapping[str, str]) -> dict[str, Any]:
    from logsim.config.yaml_file import read_sections  # a command with no file starts sooner without YAML

    values = {}
    for section, keys in read_sections(path).items():
        if section not in Config.__struct_fields__:
            raise _unknown(str(section))
        if not isinstance(keys, dict | None):
            raise LogsimError(f"{section}: must hold keys, indented under it")
        for key, value in (keys or {}).items():
            if (dotted := f"{section}.{key}") not in _KEY_TYPES:
                raise _unknown(dotted)
            values[dotted] = _expanded(value, environ, dotted)
            if dotted == "http.token" and value and not values[dotted] and ":-" not in value:
                raise LogsimError("http.token: its variable is empty, which would leave the page open to all")
    return values


def _from_variables(environ: Mapping[str, str]) -> dict[str, Any]:
    names = _SHORT_VARIABLES | {dotted.replace(".", "_").upper(): dotted for dotted in _KEY_TYPES}
    return {dotted: value for name, dotted in names.items() if (value := environ.get(f"LOGSIM_{name}"))}


def _topics(entries: tuple[str, ...]) -> tuple[str, ...]:
    """A topic's name cannot hold a comma, so one separates names. In a regex it is part of the regex."""
    names = (name for entry in entries for name in ([entry] if entry.startswith("^") else entry.split(",")))
    return tuple(filter(None, map(str.strip, names)))


def _pin(dotted: str, value: Any) -> str | PinSettings:
    """A pattern, a list of them, or a mapping."""
    if isinstance(value, str):
        return value
    keys = {}
    for key, given in (value if isinstance(value, dict) else {"match": value}).items():
        if key not in _PIN_KEY_TYPES:
            raise LogsimError(f"{dotted}.{key}: unknown key; a pin takes {', '.join(_PIN_KEY_TYPES)}")
        if given is not None:
            given = [given] if key == "fields" and isinstance(given, str) else given
            keys[key] = _converted(f"{dotted}.{key}", given, _PIN_KEY_TYPES[key])
    return PinSettings(**keys)


def _converted(dotted: str, value: Any, wanted: Any) -> Any:
    if dotted == "mining.pinned" and isinstance(value, dict):
        value = {
            name: pin if isinstance(pin, PinSettings) else _pin(f"{dotted}.{name}", pin) for name, pin in value.items()
        }
    if isinstance(value, str) and get_origin(wanted) is tuple:
        value = [value]
    elif isinstance(value, list) and dotted == "kafka.brokers":
        value = ",".join(map(str, value))
    elif isinstance(value, str) and wanted in (bool, bool | None):
        value = _BOOLEAN_WORDS.get(value.lower(), value)
    try:
        converted = msgspec.convert(value, wanted, strict=False, dec_hook=lambda _, text: Duration.parse(text))
    except msgspec.ValidationError as error:
        raise LogsimError(f"{dotted}: {_complaint(value, wanted) or error}") from None
    return _topics(converted) if dotted == "kafka.topics" else converted


def _complaint(value: Any, wanted: Any) -> str | None:
    """In the words of YAML, not of Python's types. It quotes no list or mapping, which may hold a password."""
    given = repr(value) if isinstance(value, str) else "this"
    if get_origin(wanted) is Literal:
        return f"{given} is not one of {', '.join(get_args(wanted))}"
    if wanted in (Positive, Positive | None):
        return f"{given} is not a whole number above zero"
    if wanted in (bool, bool | None):
        return f"{given} is not true or false"
    if wanted == _PIN_KEY_TYPES["fields"]:
        return "must be a list of fields, or hold `field: <SLOT>` pairs"
    if get_origin(wanted) is dict:
        return "must hold `name: value` pairs; quote a value that starts with a bracket, and leave none empty"
    if get_origin(wanted) is tuple:
        return "must be a list of texts; quote one that starts with a bracket or holds `: `"
    return None if wanted is Duration and isinstance(value, str) else "must be one value; quote it if it has brackets"


def load_config(path: Path | None, flags: Mapping[str, object], environ: Mapping[str, str] = os.environ) -> Config:
    """`flags` has keys such as `kafka__group`; None and () stand for a flag not given. Raises LogsimError."""
    sections: dict[str, dict[str, Any]] = {name: {} for name in Config.__struct_fields__}
    from_flags = {name.replace("__", "."): value for name, value in flags.items()}
    for layer in (_from_file(path, environ) if path else {}, _from_variables(environ), from_flags):
        for dotted, given in layer.items():
            if given not in (None, ()):
                section, key = dotted.split(".")
                value = _converted(dotted, given, _KEY_TYPES[dotted])
                sections[section][key] = sections[section].get(key, {}) | value if isinstance(value, dict) else value
    built = {}
    for field in msgspec.structs.fields(Config):
        try:
            built[field.name] = field.type(**sections[field.name])
        except ValueError as error:
            raise LogsimError(f"{field.name}.{error}") from None
    try:
        return Config(**built)
    except ValueError as error:
        raise LogsimError(str(error)) from None
