"""RSA keys, made once in a process because making one is slow."""

import threading
from functools import cache

from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

_making = threading.Lock()


def rsa_key(purpose: str) -> rsa.RSAPrivateKey:
    with _making:  # or two threads would each sign with a key of their own
        return _make(purpose)


@cache
def _make(_purpose: str) -> rsa.RSAPrivateKey:
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def pem(key: rsa.RSAPrivateKey) -> str:
    return key.private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    ).decode()
