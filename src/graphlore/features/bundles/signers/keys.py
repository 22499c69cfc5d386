"""Hybrid keys: Ed25519 with ML-DSA for signing, and X25519 with ML-KEM for encryption."""

import secrets
from hashlib import sha256
from typing import Annotated

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric import ed25519, mldsa, mlkem, x25519
from pydantic import with_config
from typing_extensions import TypedDict

from graphlore.errors import InvalidInput
from graphlore.util.strict_json import EXACT, base64_of, canonical, from_base64, to_base64

_HPKE = hpke.Suite(hpke.KEM.MLKEM768_X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)


@with_config(EXACT)
class PublicKey(TypedDict):
    ed25519: Annotated[str, base64_of(32)]
    ml_dsa_65: Annotated[str, base64_of(1952)]
    ml_kem_768: Annotated[str, base64_of(1184)]
    x25519: Annotated[str, base64_of(32)]


@with_config(EXACT)
class Seeds(TypedDict):
    ed25519: Annotated[str, base64_of(32)]
    ml_dsa_65: Annotated[str, base64_of(32)]
    ml_kem_768: Annotated[str, base64_of(64)]
    x25519: Annotated[str, base64_of(32)]


@with_config(EXACT)
class Signatures(TypedDict):
    ed25519: Annotated[str, base64_of(64)]
    ml_dsa_65: Annotated[str, base64_of(3309)]


def new_seeds() -> Seeds:
    def seed(size: int = 32) -> str:
        return to_base64(secrets.token_bytes(size))

    return Seeds(ed25519=seed(), ml_dsa_65=seed(), ml_kem_768=seed(64), x25519=seed())


class PrivateKey:
    def __init__(self, seeds: Seeds) -> None:
        self._ed25519 = ed25519.Ed25519PrivateKey.from_private_bytes(from_base64(seeds["ed25519"]))
        self._ml_dsa = mldsa.MLDSA65PrivateKey.from_seed_bytes(from_base64(seeds["ml_dsa_65"]))
        self._ml_kem = mlkem.MLKEM768PrivateKey.from_seed_bytes(from_base64(seeds["ml_kem_768"]))
        self._x25519 = x25519.X25519PrivateKey.from_private_bytes(from_base64(seeds["x25519"]))
        self.public = PublicKey(
            ed25519=to_base64(self._ed25519.public_key().public_bytes_raw()),
            ml_dsa_65=to_base64(self._ml_dsa.public_key().public_bytes_raw()),
            ml_kem_768=to_base64(self._ml_kem.public_key().public_bytes_raw()),
            x25519=to_base64(self._x25519.public_key().public_bytes_raw()),
        )
        self.fingerprint = fingerprint(self.public)

    def sign(self, message: bytes) -> Signatures:
        return Signatures(
            ed25519=to_base64(self._ed25519.sign(message)),
            ml_dsa_65=to_base64(self._ml_dsa.sign(message)),
        )

    def decrypt(self, ciphertext: bytes, context: bytes) -> bytes | None:
        try:
            key = hpke.MLKEM768X25519PrivateKey(self._ml_kem, self._x25519)
            return _HPKE.decrypt(ciphertext, key, context)
        except (InvalidTag, ValueError):
            return None


def fingerprint(key: PublicKey) -> str:
    return sha256(canonical(key)).hexdigest()


def failing_signature(key: PublicKey, signatures: Signatures, message: bytes) -> str | None:
    """The name of a signature that does not verify. The file cannot choose the algorithms."""
    classical = ed25519.Ed25519PublicKey.from_public_bytes(from_base64(key["ed25519"]))
    lattice = mldsa.MLDSA65PublicKey.from_public_bytes(from_base64(key["ml_dsa_65"]))
    for name, verify, signature in (
        ("Ed25519", classical.verify, signatures["ed25519"]),
        ("ML-DSA-65", lattice.verify, signatures["ml_dsa_65"]),
    ):
        try:
            verify(from_base64(signature), message)
        except InvalidSignature:
            return name
    return None


def encrypt(key: PublicKey, secret: bytes, context: bytes) -> bytes:
    try:
        hybrid = hpke.MLKEM768X25519PublicKey(
            mlkem.MLKEM768PublicKey.from_public_bytes(from_base64(key["ml_kem_768"])),
            x25519.X25519PublicKey.from_public_bytes(from_base64(key["x25519"])),
        )
        return _HPKE.encrypt(secret, hybrid, context)
    except ValueError as error:
        raise InvalidInput(f"nothing can be sealed for {fingerprint(key)}: {error}") from None
