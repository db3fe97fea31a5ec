"""Column types and storage forms that several tables share."""

import hashlib
import zlib

from sqlalchemy import Dialect, LargeBinary, Text, TypeDecorator

# What reading a row raises when its columns no longer hold what they should.
UNREADABLE = (ValueError, KeyError, TypeError, AttributeError, RecursionError, zlib.error)


class UserText(TypeDecorator[str]):
    """Text from outside. PostgreSQL refuses NUL, so neither database gets one."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return None if value is None else value.replace("\0", "\N{REPLACEMENT CHARACTER}")


class Compressed(TypeDecorator[bytes]):
    impl = LargeBinary
    cache_ok = True

    def process_bind_param(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        return None if value is None else zlib.compress(value)

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> bytes | None:
        return None if value is None else zlib.decompress(value)


def digest(stored: bytes) -> str:
    return hashlib.sha256(stored).hexdigest()
