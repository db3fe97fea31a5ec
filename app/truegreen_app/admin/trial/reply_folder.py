"""GitHub's replies that can never change, kept on disk from one run to the next."""

import hashlib
import time
import zlib
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

KEPT_SECONDS = 90 * 24 * 3600


class ReplyFolder:
    """Only its owner can read it. One that cannot be used costs calls, and nothing else."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            for file in folder.iterdir():
                if file.stat().st_mtime < time.time() - KEPT_SECONDS:
                    file.unlink()

    def get(self, key: str) -> bytes | None:
        try:
            return zlib.decompress(self._file(key).read_bytes())
        except (OSError, zlib.error):
            return None

    def put(self, key: str, content: bytes) -> None:
        with suppress(OSError):
            with NamedTemporaryFile(dir=self._folder, delete=False) as file:
                file.write(zlib.compress(content))
            Path(file.name).replace(self._file(key))

    def _file(self, key: str) -> Path:
        return self._folder / hashlib.sha256(key.encode()).hexdigest()
