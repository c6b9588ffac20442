"""The manual names all that a user can rely on, and nothing that is not there."""

import dataclasses
import re

import click
import msgspec
import pytest
import yaml

from logsim.cli.main import COMMANDS, main
from logsim.detection.change import KINDS, Change
from logsim.web import parameters
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


def missing_from(page, names):
    assert names
    quoted = " ".join(re.findall(r"`([^`\n]+)`", read(page)))
    return [name for name in names if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w/-])", quoted)]


def test_the_librarys_example_holds():
    [example] = re.findall(r"```python\n(.*?)```", read("docs/api.md"), re.S)
    exec(example, {})


def test_every_command_kind_of_change_and_alert_is_named():
    assert missing_from("docs/commands.md", COMMANDS) == []
    assert missing_from("docs/incidents.md", KINDS) == []
    assert missing_from("docs/dashboards.md", re.findall(r"alert: (\w+)", read("deploy/prometheus/alerts.yaml"))) == []


def test_the_apis_paths_parameters_and_fields_are_named():
    routes = re.findall(r'@api\.get\("(.+)"\)', read("logsim/web/api.py"))
    paths = ["/api" + route.replace("<prefix>", "ID") for route in routes]
    kinds = [kind for name, kind in vars(parameters).items() if re.fullmatch(r"\w+Parameters", name)]
    asked = [field.name for kind in kinds for field in msgspec.structs.fields(kind)]
    fields = [field.name for field in dataclasses.fields(Change) if field.name not in ("surprise", "blame")]
    assert missing_from("docs/api.md", paths + asked + fields) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_options_and_keys_that_a_page_names_exist(page):
    commands = [main.get_command(click.Context(main), name) for name in COMMANDS]
    options = {name for command in commands for each in command.params for name in each.opts + each.secondary_opts}
    named = re.findall(r"(?<=`)--[\w-]+", read(page))
    assert set(named) - options == set()
    sections = yaml.safe_load(read("config/logsim.yaml"))
    keys = re.findall(rf"`({'|'.join(sections)})\.(\w+)[`:]", read(page))
    assert [(section, key) for section, key in keys if key not in (*sections[section], "db")] == []


def test_the_pages_that_code_and_deployment_files_name_exist():
    files = [path for top in ("logsim", "deploy", "config", "benchmarks") for path in (ROOT / top).rglob("*.*")]
    texts = (read(path) for path in files if path.suffix in (".py", ".toml", ".yaml", ".json", ".js", ".pxi"))
    named = {page for text in texts for page in re.findall(r"\bdocs/[\w/]+\.md", text)}
    assert "docs/dashboards.md" in named  # the alert rules of every release name it
    assert [page for page in named if not (ROOT / page).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_headings(page):
    def anchors(target):
        headings = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = re.findall(r"\]\((?!https?:)([^)#\s]*)#([^)\s]+)", page.read_text(encoding="utf-8"))
    assert [link for link in links if link[1] not in anchors(page.parent / link[0] if link[0] else page)] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page for page in PAGES[1:] if f"({page.relative_to(ROOT)})" not in readme] == []
