"""Reads the YAML file as text values, and words its faults without quoting it."""

import re
from pathlib import Path
from typing import Any

import webencodings
import yaml

from logsim.errors import LogsimError


class _TextLoader(yaml.SafeLoader):
    """Leaves scalars as text for the schema to convert, so that a password `0123` or a group `no` stays as written."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    yaml_constructors = {  # noqa: RUF012
        tag: construct
        for tag, construct in yaml.SafeLoader.yaml_constructors.items()
        if tag is None or tag.endswith((":null", ":str", ":seq", ":map"))
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode) and key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value} comes twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def read_sections(path: Path) -> dict[str, Any]:
    try:
        text, _ = webencodings.decode(path.read_bytes(), "utf-8", errors="strict")
        tree = yaml.load(text, _TextLoader)
    except OSError as error:
        raise LogsimError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise LogsimError(f"{path} is not UTF-8, or UTF-16 with a byte-order mark; save it as UTF-8") from None
    except yaml.MarkedYAMLError as error:  # its own text would quote the line, which may hold a password
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise LogsimError(f"{path}{line}: {_problem(error)}") from None
    except yaml.YAMLError:
        raise LogsimError(f"{path} holds control characters; save it as UTF-8") from None
    except RecursionError:
        raise LogsimError(f"{path} is nested too deeply") from None
    if not isinstance(tree, dict | None):
        raise LogsimError(f"{path} must hold sections such as `kafka:`, with keys indented under them")
    return tree or {}


def _problem(error: yaml.MarkedYAMLError) -> str:
    problem = str(error.problem)
    if re.search("undefined (alias|tag)|constructor for the tag", problem):  # these name the value
        return "a value that starts with * or ! needs quotes"
    if "'\\t'" in problem:
        return "YAML does not allow a tab here; use spaces"
    return f"{error.context}, {problem}" if error.context else problem
