"""Backups copy the tables of `METADATA`, so it must be whole whatever else was imported."""

import subprocess
import sys
from contextlib import closing

from sqlalchemy import inspect

from truegreen_app.store.database import Database


def test_importing_the_schema_alone_declares_every_table(tmp_path):
    program = "from truegreen_app.store.schema import METADATA; print(*METADATA.tables)"
    declared = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    with closing(Database(f"sqlite:///{tmp_path / 'truegreen.db'}")) as database:
        database.migrate()
        assert {*declared, "alembic_version"} == set(inspect(database.engine).get_table_names())
