"""What is built holds what it needs, and works once installed. `make test-release` installs it."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from email import message_from_bytes
from pathlib import Path

import pytest

from conftest import require

ROOT = Path(__file__).parents[1]
UV = (sys.executable, "-m", "uv")
INSTALLATIONS = [
    (python, resolution) for python in ("3.11", "3.13") for resolution in ("oldest", "newest")
]

# As in docs/install.md: uv's name for each, its oldest macOS, and its oldest and newest Python.
PLATFORMS = [
    ("x86_64-manylinux_2_28", "", "3.11", "3.14"),
    ("aarch64-manylinux_2_28", "", "3.11", "3.14"),
    ("aarch64-apple-darwin", "14.0", "3.11", "3.14"),
    ("x86_64-apple-darwin", "13.0", "3.11", "3.13"),
    ("x86_64-pc-windows-msvc", "", "3.11", "3.14"),
    ("aarch64-pc-windows-msvc", "", "3.12", "3.14"),
]


def run(*command, cwd=None, **environment):
    inherited = {name: value for name, value in os.environ.items() if "PYTHON" not in name}
    done = subprocess.run(
        command, cwd=cwd, env=inherited | environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def files_in(folder, pattern):
    files = (path for path in folder.glob(pattern) if path.is_file() and path.suffix != ".pyc")
    return {file.relative_to(folder).as_posix() for file in files}


def build(source, target, folder):
    run(sys.executable, "-m", "hatchling", "build", "-t", target, "-d", folder, cwd=source)
    (built,) = folder.iterdir()
    return built


@pytest.fixture(scope="module")
def unpacked_sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    shutil.unpack_archive(build(ROOT, "sdist", folder / "built"), folder)
    return next(folder.glob("graphlore-*"))


@pytest.fixture(scope="module")
def wheel(unpacked_sdist, tmp_path_factory):
    return build(unpacked_sdist, "wheel", tmp_path_factory.mktemp("wheel"))


def test_the_sdist_and_its_wheel_hold_what_they_need_and_no_more(unpacked_sdist, wheel):
    needed = files_in(ROOT, "src/graphlore/**/*") | files_in(ROOT, "cypher/*.cypher")
    in_sdist = files_in(unpacked_sdist, "**/*")
    assert in_sdist ^ needed == {".gitignore", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}

    with zipfile.ZipFile(wheel) as archive:
        info = f"{unpacked_sdist.name}.dist-info"
        metadata = message_from_bytes(archive.read(f"{info}/METADATA"))
        assert b"Apache License" in archive.read(f"{info}/licenses/LICENSE")
        in_wheel = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert metadata["License-Expression"].startswith("Apache-2.0")
    assert "graphlore/py.typed" in in_wheel
    assert in_wheel == {
        name.removeprefix("src/") if name.startswith("src/") else f"graphlore/store/neo4j/{name}"
        for name in needed
    }


def test_the_image_is_given_every_file_of_the_sdist(unpacked_sdist):
    lines = (ROOT / ".dockerignore").read_text().splitlines()
    given = {path.name for line in lines if line.startswith("!") for path in ROOT.glob(line[1:])}
    assert {path.name for path in unpacked_sdist.iterdir()} - given == {".gitignore", "PKG-INFO"}


@pytest.mark.slow
@pytest.mark.packaging
@pytest.mark.parametrize("platform", PLATFORMS, ids=lambda platform: platform[0])
def test_every_dependency_has_a_wheel_on_each_platform(platform):
    name, macos, oldest, newest = platform
    system = {"MACOSX_DEPLOYMENT_TARGET": macos} if macos else {}

    def resolved(python, *options):
        target = ("--python-platform", name, "--python-version", python)
        plain = ("--quiet", "--no-header", "--no-annotate")
        command = (*UV, "pip", "compile", "pyproject.toml", *target, *plain, *options)
        return run(*command, cwd=ROOT, **system)

    wheels_only = ("--only-binary", ":all:")
    for python in (oldest, newest):
        assert "onnxruntime==" in resolved(
            python, *wheels_only, "-c", "constraints.txt", "--extra", "dev"
        )
    # An installer takes the newest version even if it must compile it, unless a marker stops it.
    assert resolved(newest) == resolved(newest, *wheels_only)


def find_python(version):
    """Wherever uv looks, and among pyenv's versions, whose shims answer only once chosen."""
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv")
    path = os.pathsep.join(map(str, [*pyenv.glob(f"versions/{version}.*/bin"), os.environ["PATH"]]))
    command = [*UV, "python", "find", "--system", "--no-project", version]
    found = subprocess.run(command, env=os.environ | {"PATH": path}, capture_output=True, text=True)
    require(found.returncode and f"Python {version} is missing; try `uv python install {version}`")
    return found.stdout.strip()


@pytest.fixture(scope="module", params=INSTALLATIONS, ids="-".join)
def python(request, wheel, tmp_path_factory):
    """That of a new environment, which has our dependencies."""
    version, resolution = request.param
    folder = tmp_path_factory.mktemp("environment")
    run(*UV, "venv", "--python", find_python(version), folder)
    python = shutil.which("python", path=folder / ("Scripts" if os.name == "nt" else "bin"))
    # Only what a requirements file names counts as direct. A version that has to be compiled
    # for this Python is one that nobody would get.
    strategy = {"oldest": "lowest-direct", "newest": "highest"}[resolution]
    wanted = ("--resolution", strategy, "--only-binary", ":all:", "-r", ROOT / "pyproject.toml")
    run(*UV, "pip", "install", "--python", python, *wanted)
    yield python
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def git_url(tmp_path_factory):
    """Of a repository that has what is not committed here yet, too."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    person = ("-c", "user.name=Ada", "-c", "user.email=ada@example.org")
    for arguments in (["init"], ["add", "."], [*person, "commit", "-m", "Release"]):
        run("git", *arguments, cwd=folder, GIT_CONFIG_GLOBAL=os.devnull)
    return f"git+{folder.as_uri()}"


@pytest.mark.slow
@pytest.mark.packaging
@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_an_installation_does_the_main_job(python, source, request, model, tmp_path):
    def installed():
        listed = json.loads(run(*UV, "pip", "list", "--python", python, "--format", "json"))
        return {package["name"]: package["version"] for package in listed}

    run(*UV, "pip", "uninstall", "--python", python, "graphlore")
    before = installed()
    run(sys.executable, "-m", "pip", "--python", python, "install", request.getfixturevalue(source))
    assert {name for name, _ in installed().items() ^ before.items()} == {"graphlore"}
    assert "torch" not in before

    (tmp_path / "Año 1").mkdir()
    job = ROOT / "integration/main_job.py"
    run(python, "-P", job, cwd=tmp_path / "Año 1", GIT_CONFIG_GLOBAL=os.devnull)
