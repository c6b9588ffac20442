"""The package builds from a git URL and from an sdist, into a wheel that runs where there is no compiler."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from pathlib import Path

from tests.support import ROOT, require_tool

# The Chinese lines need jieba and its word table.
LOG = "".join(f"Worker {n} finished its batch in {n * 7} ms\n订单 {n} 已经支付成功\n" for n in range(1, 21))


def run(*command: str | Path, stdin: str = "", **variables: str | Path) -> str:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("PYTHONPATH", "LOGSIM_", "GIT_"))}
    environment = inherited | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(command, input=stdin, capture_output=True, encoding="utf-8", env=environment)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}\n{done.stderr}"
    return done.stdout


def copy_source(folder: Path) -> list[str]:
    """Copies the files that git tracks or would add, so that the checkout stays clean. Returns their names."""
    listing = run(require_tool("git"), "-C", ROOT, "ls-files", "-z", "-co", "--exclude-standard")
    names = [name for name in listing.split("\0") if (ROOT / name).is_file()]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    return names


def git_url_of(sdist: Path) -> str:
    """A new repository with the sdist's files. Building from it proves both, and compiles the kernel only once."""
    run("tar", "--extract", "--file", sdist, "--directory", sdist.parent)
    folder = sdist.with_name(sdist.name.removesuffix(".tar.gz"))
    shutil.copy(ROOT / ".gitignore", folder)
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-verify", "--no-gpg-sign", "--message=Unpack the sdist")
    return f"git+{folder.as_uri()}"


def build_wheel(source: Path, folder: Path) -> Path:
    run(sys.executable, "-m", "build", "--sdist", "--no-isolation", "--outdir", folder, source)
    (sdist,) = folder.glob("logsim-*.tar.gz")
    # Optimising is most of a build's time and has no bearing on packaging. The last -O wins.
    compiler = folder / "cc"
    compiler.write_text(f'#!/bin/sh\nexec {sysconfig.get_config_var("CC")} "$@" -O0\n')
    compiler.chmod(0o755)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, git_url_of(sdist), CC=compiler)
    (wheel,) = folder.glob("logsim-*.whl")
    if sys.platform == "linux":
        run("auditwheel", "repair", "--wheel-dir", folder, wheel, PATH=sysconfig.get_path("scripts"))
        (wheel,) = folder.glob("logsim-*manylinux*.whl")
    return wheel


def test_the_wheel_installs_and_runs_with_no_compiler_and_only_the_dependencies_that_it_declares(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, programs = tmp_path / "source", tmp_path / "venv" / "bin"
    tracked = copy_source(source)
    wheel = build_wheel(source, tmp_path / "dist")

    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    pip = (sys.executable, "-m", "pip", "--python", programs / "python")
    # jieba has no wheel, and is pure Python.
    run(*pip, "install", "--no-compile", "--only-binary=:all:", "--no-binary=jieba", wheel, PATH=programs)

    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert run("logsim", "--version", PATH=programs) == f"logsim {version}\n"
    report = json.loads(run("logsim", "mine", "-", "--output", "json", stdin=LOG, PATH=programs))
    assert report["events"] == 40
    assert [template["count"] for template in report["templates"]] == [20, 20]

    # Also what `mine` does not read, such as the page's files and the rest of the kernel.
    (installed,) = tmp_path.glob("venv/lib/*/site-packages")
    packaged = [name for name in tracked if name.startswith("logsim/") and not name.endswith((".pxd", ".pxi"))]
    expected = [name.replace(".pyx", sysconfig.get_config_var("EXT_SUFFIX")) for name in packaged]
    assert [name for name in expected if not (installed / name).exists()] == []
