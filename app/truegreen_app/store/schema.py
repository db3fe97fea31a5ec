"""All tables together. They are found, not listed, because a backup omits any that is missing."""

import importlib
import pkgutil

from sqlmodel import SQLModel

from truegreen_app import store

for _module in pkgutil.walk_packages(store.__path__, f"{store.__name__}."):
    if ".migrations" not in _module.name:
        importlib.import_module(_module.name)

METADATA = SQLModel.metadata
