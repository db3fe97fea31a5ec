"""Gets the submission out of an artifact, which is untrusted input."""

import hashlib
import io
import zipfile
import zlib

from truegreen_app.gather.receipts import refusals
from truegreen_app.github.artifacts import Artifact
from truegreen_app.github.client import RepositoryClient
from truegreen_core.exchange.submission import ARTIFACT_FILE, MAX_SUBMISSION_BYTES

_ZIP_START = b"PK"
# Python unpacks the other methods without a bound on each step's output.
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


def download(client: RepositoryClient, artifact: Artifact) -> bytes:
    if artifact.expired:
        raise refusals.artifact_expired()
    _require_small(artifact.size_in_bytes)
    content = client.artifacts.download(artifact.id, MAX_SUBMISSION_BYTES + 1)
    _require_small(len(content))
    if artifact.digest not in (None, f"sha256:{hashlib.sha256(content).hexdigest()}"):
        raise refusals.artifact_corrupt()
    return content


def unpack(content: bytes) -> bytes:
    """upload-artifact can store a single file without zipping it."""
    if not content.startswith(_ZIP_START):
        return content
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            found = [each for each in archive.infolist() if each.filename == ARTIFACT_FILE]
            if len(found) != 1 or found[0].compress_type not in _BOUNDED_METHODS:
                raise refusals.artifact_unreadable(ARTIFACT_FILE)
            _require_small(found[0].file_size)
            with archive.open(found[0]) as file:
                # The stated size may be a lie. Reading stops there, and the checksum then fails.
                return file.read(MAX_SUBMISSION_BYTES)
    except _BROKEN_ZIP:
        raise refusals.artifact_unreadable(ARTIFACT_FILE) from None


def _require_small(size: int) -> None:
    if size > MAX_SUBMISSION_BYTES:
        raise refusals.artifact_too_large(MAX_SUBMISSION_BYTES)
