"""Make a local certificate authority and the certificate Neo4j serves Bolt with."""

import argparse
import ipaddress
import os
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat
from cryptography.x509.oid import ExtendedKeyUsageOID, NameOID

DEFAULT_DIRECTORY = Path(__file__).parent / "local"
DEFAULT_HOSTS = ("localhost", "127.0.0.1", "neo4j")
DEFAULT_DAYS = 730  # macOS refuses server certificates that live longer than 825 days

AUTHORITY = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Graphlore local CA")])
SERVER = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, "Graphlore Neo4j")])


def make_certificates(
    directory: Path, hosts: Sequence[str] = DEFAULT_HOSTS, days: int = DEFAULT_DAYS
) -> Path:
    """Write ca.crt, bolt/private.key and bolt/public.crt, and return the path of ca.crt.

    Negative `days` give certificates that have already expired. The authority's key is never
    written, so trusting ca.crt trusts this one server and nothing else.
    """
    if not hosts:
        raise ValueError("a server certificate needs at least one host name")
    authority_key, server_key = _new_key(), _new_key()
    authority = (
        _certificate(AUTHORITY, authority_key, authority_key, days)
        .add_extension(x509.BasicConstraints(ca=True, path_length=0), critical=True)
        .add_extension(_key_usage(authority=True), critical=True)
        .sign(authority_key, hashes.SHA256())
    )
    server = (
        _certificate(SERVER, server_key, authority_key, days)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(_key_usage(authority=False), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectAlternativeName(map(_host_name, hosts)), critical=False)
        .sign(authority_key, hashes.SHA256())
    )
    files = {
        "ca.crt": authority.public_bytes(Encoding.PEM),
        "bolt/public.crt": server.public_bytes(Encoding.PEM),
        "bolt/private.key": server_key.private_bytes(
            Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()
        ),
    }
    _write(directory, files)
    return directory / "ca.crt"


def _new_key() -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def _certificate(
    subject: x509.Name, key: rsa.RSAPrivateKey, authority_key: rsa.RSAPrivateKey, days: int
) -> x509.CertificateBuilder:
    now = datetime.now(UTC)
    expiry = now + timedelta(days=days)
    start = min(now, expiry) - timedelta(hours=1)  # a container's clock may run behind
    # Python 3.13 verifies strictly, and refuses a chain that lacks the key identifiers.
    own_id = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    issuer_id = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority_key.public_key())
    return (
        x509.CertificateBuilder()
        .subject_name(subject)
        .issuer_name(AUTHORITY)
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(start)
        .not_valid_after(expiry)
        .add_extension(own_id, critical=False)
        .add_extension(issuer_id, critical=False)
    )


def _key_usage(*, authority: bool) -> x509.KeyUsage:
    return x509.KeyUsage(
        key_cert_sign=authority,
        crl_sign=authority,
        digital_signature=not authority,
        key_encipherment=not authority,
        content_commitment=False,
        data_encipherment=False,
        key_agreement=False,
        encipher_only=False,
        decipher_only=False,
    )


def _host_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)


def _write(directory: Path, files: dict[str, bytes]) -> None:
    # Neo4j's container reads the key as uid 7474, so the files are readable by all. The private
    # directory above them keeps other users of the host out, and a bind mount skips it.
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if os.name == "posix" and directory.stat().st_mode & 0o077:
        if {path.name for path in directory.iterdir()} - {"ca.crt", "bolt"}:
            raise ValueError(f"{directory} is shared and holds other files; name a new directory")
        directory.chmod(0o700)
    (directory / "bolt").mkdir(exist_ok=True)
    (directory / "bolt").chmod(0o755)
    for name, content in files.items():
        (directory / name).write_bytes(content)
        (directory / name).chmod(0o644)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", nargs="?", type=Path, default=DEFAULT_DIRECTORY)
    parser.add_argument(
        "--host",
        action="extend",
        nargs="+",
        default=list(DEFAULT_HOSTS),
        metavar="NAME",
        help=f"a name or address to certify besides {', '.join(DEFAULT_HOSTS)}",
    )
    parser.add_argument("--days", type=int, default=DEFAULT_DAYS, help="default: %(default)s")
    arguments = parser.parse_args()
    try:
        ca = make_certificates(arguments.directory, arguments.host, arguments.days)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    print(f"GRAPHLORE_NEO4J_CA={ca.resolve()}")


if __name__ == "__main__":
    main()
