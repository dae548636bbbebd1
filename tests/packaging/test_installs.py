"""`vaultflow demo` runs from an install that cannot see the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support.commands import finished
from support.postgres import ROOT

IS_CHECKOUT = shutil.which("git") and (ROOT / ".git").exists()
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not IS_CHECKOUT, reason="needs a git checkout")]


def run(*words, **options):
    outcome = finished([str(word) for word in words], **options)
    assert outcome.code == 0, outcome.out + outcome.err
    return outcome.out


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """What a commit of the working tree would hold."""
    copy = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(ROOT / name, copy / name)
    author = "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"
    for words in (("init",), ("add", "."), (*author, "commit", "-m", "Test")):
        subprocess.run(["git", *words], cwd=copy, check=True, capture_output=True)
    return copy


def wheel(repository, folder):
    """By way of the source distribution, as a release is built."""
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, repository)
    return next(folder.glob("*.whl"))


def git_url(repository, folder):
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_runs_from_an_install(source, repository, tmp_path, prefect_api):
    home = tmp_path / "venv"
    venv.create(home, symlinks=True)
    python = home / "bin" / "python"
    packages = next(home.glob("lib/*/site-packages"))
    options = "--no-deps", "--no-index", "--no-build-isolation", "--target", packages
    run(sys.executable, "-m", "pip", "install", *options, source(repository, tmp_path))
    # A plain path lends the libraries, and leaves out the hook of the editable install.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    script = "import vaultflow.core as core; print(core.__file__)"
    assert Path(run(python, "-c", script, cwd=tmp_path).strip()).is_relative_to(packages)
    shown = run(python, packages / "bin" / "vaultflow", "demo", "--customers=50", cwd=tmp_path)
    assert "Wave 2. Completed shop" in shown
    assert "February" in shown
