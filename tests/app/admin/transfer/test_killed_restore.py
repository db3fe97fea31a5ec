"""A restore that is killed has no chance to clean up."""

import os
import signal
import subprocess
import sys
from contextlib import closing

from truegreen_app.store.database import Database

KILLED_WHILE_LOADING = """
import os, signal, sys
from pathlib import Path
from truegreen_app.store.database import Database
from truegreen_app.admin.transfer import moves

moves.copy_tables = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
moves.restore(Path(sys.argv[1]), Database(sys.argv[2]))
"""


def test_a_killed_restore_leaves_nothing_in_the_temporary_folder(tmp_path):
    backup, temporary = tmp_path / "backup.db", tmp_path / "tmp"
    temporary.mkdir()
    with closing(Database(f"sqlite:///{backup}")) as database:
        database.migrate()
        with database.writing() as session:
            # More than SQLite keeps in memory, so that the copy does reach the disk.
            session.connection().exec_driver_sql("CREATE TABLE large AS SELECT zeroblob(8000000)")

    command = [sys.executable, "-c", KILLED_WHILE_LOADING, backup, f"sqlite:///{tmp_path}/new.db"]
    ended = subprocess.run(command, env=os.environ | {"TMPDIR": str(temporary)}, check=False)

    assert ended.returncode == -signal.SIGKILL
    assert list(temporary.iterdir()) == []
