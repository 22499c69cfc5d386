"""Normalise a remote's URL to `host/path`, however it is spelled."""

import ipaddress
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import unquote

_URL = re.compile(r"(?:(\w[\w+]*)://)?(?:[^@/]+@)?([^/\\:]{2,})(?::\d+/|[:/])(.+)")
_SECOND_HOSTS = {
    "ssh.github.com": "github.com",
    "www.github.com": "github.com",
    "altssh.gitlab.com": "gitlab.com",
    "altssh.bitbucket.org": "bitbucket.org",
}
# Azure DevOps, as (organisation, project, repository). A repository named as its project may
# leave the project out.
_AZURE = [
    re.compile(r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+)/([^/]+)/([^/]+)"),
    re.compile(r"dev\.azure\.com/([^/]+)/(?:([^/]+)/)?_git/([^/]+)"),
    re.compile(r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(?:([^/]+)/)?_git/([^/]+)"),
]
# Over HTTP, Bitbucket Server puts `scm/`, and perhaps a context path, before PROJECT/REPOSITORY.
_BITBUCKET_SERVER = re.compile(r"(?:[^/]+/)?scm/([^/]+/[^/]+)")
_MOST_INCLUDES = 4  # deep


def local_path(url: str) -> Path | None:
    """The path, if the URL is one. By git's rule, a host has a colon before the first slash."""
    if url.lower().startswith("file://"):
        return Path(re.sub(r"^/(?=\w:)", "", unquote(url[len("file://") :])))
    return Path(url) if Path(url).is_absolute() or ":" not in url.partition("/")[0] else None


def as_written(url: str) -> str | None:
    """The address without scheme, login, port and `.git`. Older projects are named after it."""
    parts = _split(url)
    return "/".join(parts[1:]) if parts else None


def addresses_of(written: str, expanded: str) -> list[str]:
    """All the addresses of a remote, starting with the one that most machines would agree on.

    `expanded` is the URL after git's `insteadOf`. That may be one machine's mirror, so it comes
    first only when the written host is a shorthand, such as `gh:`.
    """
    found = []
    for scheme, host, path in filter(None, map(_split, (written, expanded))):
        is_http = scheme.startswith("http")
        hosts = [host] if is_http else [_ssh_host_name(host) or host, host]
        found += [_canonical(each, path, is_http) for each in hosts] + [f"{host}/{path}"]
    return sorted(dict.fromkeys(found), key=lambda address: "." not in address.partition("/")[0])


def _split(url: str) -> tuple[str, str, str] | None:
    """Scheme, host and path."""
    if match := _URL.fullmatch(url.lower()):
        return match[1] or "ssh", match[2], match[3].strip("/").removesuffix(".git")
    return None


def _canonical(host: str, path: str, is_http: bool) -> str:
    host, path = _SECOND_HOSTS.get(host, host), path.replace(" ", "%20")
    for form in _AZURE:
        if azure := form.fullmatch(f"{host}/{path}"):
            organisation, project, repository = azure.groups()
            return f"dev.azure.com/{organisation}/{project or repository}/_git/{repository}"
    may_nest_groups = "gitlab" in host  # where `scm` can be a group's name
    if is_http and not may_nest_groups and (bitbucket := _BITBUCKET_SERVER.fullmatch(path)):
        path = bitbucket[1]
    return f"{host}/{path}"


def _ssh_host_name(alias: str) -> str | None:
    """Its `HostName` in ~/.ssh/config, which is read here since `ssh -G` can run commands."""
    with suppress(OSError, RuntimeError, ValueError):  # no home folder, or a bad Include
        for name in _host_names(Path.home() / ".ssh/config", alias, _MOST_INCLUDES):
            return None if _is_a_route(name) else name.replace("%h", alias)
    return None


def _host_names(file: Path, alias: str, depth: int) -> Iterator[str]:
    try:
        lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError:
        return
    applies = True
    for line in lines:
        keyword, *values = re.findall(r'[^\s=",]+', line.partition("#")[0]) or [""]
        match keyword.lower(), values:
            case ("host", patterns) | ("match", ["host" | "originalhost", *patterns]):
                hits = [p for p in patterns if fnmatchcase(alias, p.lstrip("!").lower())]
                applies = bool(hits) and not any(hit.startswith("!") for hit in hits)
            case "match", _:
                applies = False
            case "hostname", [name] if applies:
                yield name.lower()
            case "include", patterns if applies and depth:
                for path in (Path.home() / ".ssh" / Path(p).expanduser() for p in patterns):
                    for each in sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor)))):
                        yield from _host_names(each, alias, depth - 1)


def _is_a_route(host: str) -> bool:
    """Whether it is localhost or an IP address, which says how to reach a host but not which."""
    with suppress(ValueError):
        return bool(ipaddress.ip_address(host))
    return host == "localhost"
