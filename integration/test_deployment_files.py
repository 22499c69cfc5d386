"""The Compose file and the certificates, checked without Docker or Neo4j."""

import os
import re
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import yaml

from certs.make import DEFAULT_DIRECTORY, make_certificates
from certs.prepare import prepare
from integration.neo4j_server import RELEASES
from integration.neo4j_settings import as_environment, hardened_settings

ROOT = Path(__file__).parent.parent
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
NEO4J = SERVICES["neo4j"]["environment"]
GRAPHLORE = SERVICES["graphlore"]["environment"]

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes")


def handshake(directory: Path, host: str, ca: Path | None = None) -> None:
    """Serve the certificate in `directory` to a client as strict as Python 3.13's."""
    server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server.load_cert_chain(directory / "bolt/public.crt", directory / "bolt/private.key")
    client = ssl.create_default_context(cafile=ca or directory / "ca.crt")
    client.verify_flags |= ssl.VERIFY_X509_STRICT
    near, far = socket.socketpair()
    near.settimeout(10)
    far.settimeout(10)
    with near, far, ThreadPoolExecutor() as pool:
        accepted = pool.submit(server.wrap_socket, far, server_side=True)
        with client.wrap_socket(near, server_hostname=host):
            accepted.result().close()


def bind_mounts(service: str) -> dict[str, dict]:
    volumes = SERVICES[service]["volumes"]
    return {volume["target"]: volume for volume in volumes if isinstance(volume, dict)}


@pytest.mark.parametrize("service", SERVICES)
def test_ports_are_published_on_loopback_only(service):
    assert "network_mode" not in SERVICES[service]
    assert all(port.startswith("127.0.0.1:") for port in SERVICES[service]["ports"])


@pytest.mark.parametrize("service", [name for name in SERVICES if "image" in SERVICES[name]])
def test_a_pulled_image_has_a_health_check_and_does_not_run_as_root(service):
    assert int(SERVICES[service]["user"].partition(":")[0]) > 0
    assert SERVICES[service]["healthcheck"]["test"][0] == "CMD"


def test_prometheus_and_grafana_find_their_files_and_each_other():
    def mounted(service, path):
        mounts = (volume.split(":")[:2] for volume in SERVICES[service]["volumes"])
        source, target = next(mount for mount in mounts if path.startswith(mount[1]))
        return ROOT / (source + path.removeprefix(target))

    def read(service, path):
        return yaml.safe_load(mounted(service, path).read_text())

    prometheus = read("prometheus", SERVICES["prometheus"]["command"][0].partition("=")[2])
    assert prometheus["scrape_configs"][0]["static_configs"] == [{"targets": ["graphlore:8000"]}]
    assert GRAPHLORE["GRAPHLORE_ALLOWED_HOSTS"].startswith("graphlore,")
    provisioning = "/etc/grafana/provisioning"
    (source,) = read("grafana", f"{provisioning}/datasources/prometheus.yml")["datasources"]
    assert source["url"] == "http://prometheus:9090"
    (provider,) = read("grafana", f"{provisioning}/dashboards/graphlore.yml")["providers"]
    dashboard = read("grafana", f"{provider['options']['path']}/graphlore.json")
    assert {panel["datasource"]["uid"] for panel in dashboard["panels"]} == {source["uid"]}


def test_every_secret_is_generated_once_and_other_settings_survive(tmp_path):
    env, certificates = tmp_path / ".env", tmp_path / "certs"
    env.write_text("# GRAFANA_ADMIN_PASSWORD=old\nGRAPHLORE_PROJECT=ours")
    prepare(env, certificates)
    first = env.read_text(), (certificates / "ca.crt").read_text()
    values = dict(line.split("=") for line in first[0].splitlines()[1:])
    assert values.pop("GRAPHLORE_PROJECT") == "ours"
    assert values.keys() == set(re.findall(r"\$\{(\w+):\?", str(SERVICES)))
    assert len(set(values.values())) == len(values)
    assert os.name != "posix" or env.stat().st_mode & 0o777 == 0o600
    prepare(env, certificates)
    assert (env.read_text(), (certificates / "ca.crt").read_text()) == first


def test_bolt_requires_tls():
    assert NEO4J["NEO4J_server_bolt_tls__level"] == "REQUIRED"
    assert NEO4J["NEO4J_dbms_ssl_policy_bolt_enabled"] == "true"


@pytest.mark.parametrize(
    "setting",
    [
        "NEO4J_dbms_usage__report_enabled",
        "NEO4J_client_allow__telemetry",
        "NEO4J_dbms_fleet__manager_enabled",
        "NEO4J_server_fleet__discovery_enabled",
    ],
)
def test_neo4j_reports_to_nobody(setting):
    assert NEO4J[setting] == "false"


def test_compose_runs_the_release_and_settings_that_the_tests_run():
    assert SERVICES["neo4j"]["image"] == f"neo4j:{RELEASES[0]}"
    assert as_environment(hardened_settings(RELEASES[0])).items() <= NEO4J.items()


def test_the_password_is_shared_and_has_no_default():
    password = GRAPHLORE["GRAPHLORE_NEO4J_PASSWORD"]
    assert password.startswith("${GRAPHLORE_NEO4J_PASSWORD:?")
    assert NEO4J["NEO4J_AUTH"] == f"neo4j/{password}"


def test_each_service_mounts_only_its_own_half_of_the_certificates():
    for service, target, source in [
        ("neo4j", NEO4J["NEO4J_dbms_ssl_policy_bolt_base__directory"], "bolt"),
        ("graphlore", GRAPHLORE["GRAPHLORE_NEO4J_CA"], "ca.crt"),
    ]:
        mounts = bind_mounts(service)
        assert list(mounts) == [target]
        assert ROOT / mounts[target]["source"] == DEFAULT_DIRECTORY / source
        assert mounts[target]["read_only"]


def test_the_image_makes_its_first_key_in_its_volume():
    assert '"--first-key", "/data/admin.token"]' in (ROOT / "Dockerfile").read_text()
    assert "graphlore:/data" in SERVICES["graphlore"]["volumes"]


def test_the_image_does_not_run_as_root():
    lines = (ROOT / "Dockerfile").read_text().splitlines()
    assert [line for line in lines if line.startswith("USER ")] == ["USER graphlore"]
    assert "user" not in SERVICES["graphlore"]


@pytest.mark.parametrize(
    "host", ["localhost", "127.0.0.1", urlsplit(GRAPHLORE["GRAPHLORE_NEO4J_URI"]).hostname]
)
def test_a_strict_client_accepts_the_certificate(tmp_path, host):
    make_certificates(tmp_path)
    handshake(tmp_path, host)


def test_only_the_named_hosts_are_certified(tmp_path):
    make_certificates(tmp_path, hosts=["db.example.com", "::1"])
    handshake(tmp_path, "db.example.com")
    handshake(tmp_path, "::1")
    with pytest.raises(ssl.SSLCertVerificationError, match="mismatch"):
        handshake(tmp_path, "localhost")


def test_an_expired_certificate_is_refused(tmp_path):
    make_certificates(tmp_path, days=-1)
    with pytest.raises(ssl.SSLCertVerificationError, match="expired"):
        handshake(tmp_path, "localhost")


def test_another_authority_is_refused(tmp_path):
    make_certificates(tmp_path / "ours")
    with pytest.raises(ssl.SSLCertVerificationError):
        handshake(tmp_path / "ours", "localhost", ca=make_certificates(tmp_path / "theirs"))


def test_the_only_key_kept_is_the_servers_in_pkcs8(tmp_path):
    make_certificates(tmp_path)
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    keys = [path for path in files if "PRIVATE KEY" in path.read_text()]
    assert keys == [tmp_path / "bolt/private.key"]
    assert keys[0].read_text().startswith("-----BEGIN PRIVATE KEY-----")


@posix_only
@pytest.mark.parametrize("umask", [0o000, 0o077])
def test_the_key_is_open_to_the_container_and_closed_to_other_users(tmp_path, umask):
    directory = tmp_path / "certs"
    previous = os.umask(umask)
    try:
        directory.mkdir()
        make_certificates(directory)
    finally:
        os.umask(previous)
    paths = [directory, directory / "bolt", directory / "bolt/private.key"]
    assert [path.stat().st_mode & 0o777 for path in paths] == [0o700, 0o755, 0o644]


@posix_only
def test_a_shared_directory_in_use_is_left_alone(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "notes.txt").touch()
    with pytest.raises(ValueError, match="name a new directory"):
        make_certificates(tmp_path)
    assert tmp_path.stat().st_mode & 0o777 == 0o755
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]
