"""Each replica's resident memory over time."""

import time
from contextlib import suppress

import psutil

SAMPLE_SECONDS = 1
COLUMNS = 10


class Memory:
    def __init__(self, world):
        self._world = world
        self._samples = {}
        self._began = time.monotonic()

    def watch(self):
        while True:
            for replica in [each for each in self._world.cluster.replicas if each.is_up]:
                with suppress(psutil.NoSuchProcess):
                    megabytes = psutil.Process(replica.process.pid).memory_info().rss / 1e6
                    sample = (time.monotonic() - self._began, megabytes)
                    self._samples.setdefault(replica, []).append(sample)
            self._world.sleep(SAMPLE_SECONDS)

    def lines(self):
        """The most that each process held in each tenth of the run."""
        width = max(at for samples in self._samples.values() for at, _ in samples) / COLUMNS
        yield f"{'until second':<14}" + "".join(f"{width * (n + 1):6.0f}" for n in range(COLUMNS))
        for replica, samples in self._samples.items():
            peaks = [0.0] * COLUMNS
            for at, megabytes in samples:
                column = min(int(at / width), COLUMNS - 1)
                peaks[column] = max(peaks[column], megabytes)
            cells = "".join(f"{peak:6.0f}" if peak else " " * 6 for peak in peaks)
            yield f"{replica.log_file.stem + ' ' + replica.role:<14}{cells}".rstrip()
