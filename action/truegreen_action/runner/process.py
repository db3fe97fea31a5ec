"""Runs one process group to its end, streaming its output in bounded memory."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, Queue
from threading import Event, Thread
from typing import IO

from truegreen_action.git.reading import drop_reading_ahead
from truegreen_core.receipts.outcome import Cause

STDOUT, STDERR = 1, 2
# Takes the next bytes of STDOUT or STDERR.
Output = Callable[[bytes, int], None]

_CHUNK_BYTES = 64 * 1024
_QUEUED_CHUNKS = 16
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 2.0  # for a process to clean up after it is asked to end
_LINGER_SECONDS = 1.0  # for a `tee` or the like to finish after the command has
_NOT_EXECUTABLE, _NOT_FOUND = 126, 127


@dataclass(frozen=True)
class Ended:
    returncode: int
    duration_ms: int
    stopped_by: Cause | None = None


def run_process(
    arguments: Sequence[str],
    *,
    folder: Path,
    environment: Mapping[str, str],
    output: Output,
    timeout: float | None,
    stop: Event,
) -> Ended:
    """`output` is called on this thread. Setting `stop` ends the group, as the timeout does."""
    drop_reading_ahead()
    try:
        process = _start(arguments, folder, environment)
    except OSError as error:
        output(f"{arguments[0]}: {error.strerror}\n".encode(errors="replace"), STDERR)
        return Ended(_NOT_FOUND if isinstance(error, FileNotFoundError) else _NOT_EXECUTABLE, 0)
    return _Supervisor(process, timeout, stop).relay(output)


def _start(
    arguments: Sequence[str], folder: Path, environment: Mapping[str, str]
) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        arguments,
        cwd=folder,
        env={**environment, "PWD": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


class _Supervisor:
    """The clock has a thread of its own, so that a stalled reader cannot suspend the timeout."""

    def __init__(
        self, process: subprocess.Popen[bytes], timeout: float | None, stop: Event
    ) -> None:
        self._process = process
        self._timeout = timeout
        self._stop = stop
        self._started = time.monotonic()
        self._interrupted = Event()
        self._chunks: Queue[tuple[bytes, int]] = Queue(_QUEUED_CHUNKS)
        self._readers = [
            Thread(target=self._read, args=(pipe, stream), daemon=True)
            for pipe, stream in ((process.stdout, STDOUT), (process.stderr, STDERR))
        ]
        self._clock = Thread(target=self._keep_time, daemon=True)
        self._ended = Ended(-1, 0, Cause.KILLED)

    def relay(self, output: Output) -> Ended:
        for thread in (*self._readers, self._clock):
            thread.start()
        try:
            self._forward(output)
        except BaseException:
            self._interrupted.set()
            raise
        finally:
            self._clock.join()
        return self._ended

    def _forward(self, output: Output) -> None:
        open_streams = len(self._readers)
        # A daemon that left the group can hold the pipes for ever. So once the group is gone,
        # only as much is read as the queue and the pipes can have held.
        last_chunks = 4 * _QUEUED_CHUNKS
        while open_streams and last_chunks:
            group_is_gone = not self._clock.is_alive()
            try:
                chunk, stream = self._chunks.get(
                    timeout=_POLL_SECONDS * (5 if group_is_gone else 1)
                )
            except Empty:
                if group_is_gone:
                    return
                continue
            last_chunks -= group_is_gone
            if chunk:
                output(chunk, stream)
            else:
                open_streams -= 1

    def _read(self, pipe: IO[bytes], stream: int) -> None:
        with pipe:
            while chunk := pipe.read(_CHUNK_BYTES):
                self._chunks.put((chunk, stream))
        self._chunks.put((b"", stream))

    def _keep_time(self) -> None:
        stopped_by = self._wait()
        if stopped_by:
            self._end_group()
        returncode = self._process.wait()
        self._ended = Ended(returncode, round(self._elapsed() * 1000), stopped_by)
        deadline = time.monotonic() + _LINGER_SECONDS
        for reader in self._readers:
            reader.join(max(0, deadline - time.monotonic()))
        if not stopped_by and any(reader.is_alive() for reader in self._readers):
            self._end_group()

    def _wait(self) -> Cause | None:
        while True:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(_POLL_SECONDS)
                return None
            if self._stop.is_set() or self._interrupted.is_set():
                return Cause.KILLED
            if self._timeout is not None and self._elapsed() > self._timeout:
                return Cause.TIMEOUT

    def _elapsed(self) -> float:
        return time.monotonic() - self._started

    def _end_group(self) -> None:
        if sys.platform == "win32":
            # Once the command has exited, its process id may belong to another program.
            if self._process.poll() is None:
                tree = ["taskkill", "/T", "/F", "/PID", str(self._process.pid)]
                subprocess.run(tree, capture_output=True)
                self._process.kill()
            return
        # macOS answers "not permitted" for a group of zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGTERM)
            deadline = time.monotonic() + _GRACE_SECONDS
            while time.monotonic() < deadline and self._is_winding_down():
                time.sleep(_POLL_SECONDS)
            os.killpg(self._process.pid, signal.SIGKILL)

    def _is_winding_down(self) -> bool:
        return self._process.poll() is None or any(each.is_alive() for each in self._readers)
