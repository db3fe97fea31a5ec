"""Reads a command's output as it streams by."""


class ConsoleReader:
    """Collects what test runners say in a command's output, in bounded memory."""

    def feed(self, chunk: bytes, stream: int) -> None:
        """Take the next bytes of standard output (1) or standard error (2)."""
