"""Find an installed Java of a given major version."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path

USUAL_HOMES = (
    ("/usr/lib/jvm", "*"),
    ("/usr/java", "*"),
    ("/Library/Java/JavaVirtualMachines", "*/Contents/Home"),
    ("~/Library/Java/JavaVirtualMachines", "*/Contents/Home"),
    ("/opt/homebrew/opt", "openjdk*"),
    ("/usr/local/opt", "openjdk*"),
    ("~/.sdkman/candidates/java", "*"),
    ("~/.jdks", "*"),
    (os.environ.get("PROGRAMFILES", "C:/Program Files"), "*/jdk*"),
)


@cache
def find_java(versions: tuple[int, ...]) -> str | None:
    """Return the first `java` whose major version is one of `versions`."""
    return next((java for java in _installed() if _major_version(java) in versions), None)


def _installed() -> Iterator[str]:
    # CI images name their other JDKs in variables such as JAVA_HOME_21_X64.
    named = [Path(os.environ[name]) for name in sorted(os.environ) if name.startswith("JAVA_HOME")]
    usual = [home for top, glob in USUAL_HOMES for home in Path(top).expanduser().glob(glob)]
    searches = [
        *(home / "bin" for home in named),
        os.environ.get("PATH", os.defpath),
        *(home / "bin" for home in sorted(usual)),
    ]
    for search in searches:
        if java := shutil.which("java", path=search):
            yield java


def _major_version(java: str) -> int | None:
    try:
        banner = subprocess.run([java, "-version"], capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r'version "(\d+)', banner.stderr)
    return int(found[1]) if found else None
