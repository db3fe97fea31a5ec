"""The files that hold package scripts and make targets."""

import posixpath

PACKAGE = "package.json"
MAKEFILES = ("GNUmakefile", "makefile", "Makefile")  # in the order in which make looks


def is_script_file(path: str) -> bool:
    name = posixpath.basename(path)
    return name == PACKAGE or name.startswith(MAKEFILES) or name.endswith((".mk", ".make", ".mak"))
