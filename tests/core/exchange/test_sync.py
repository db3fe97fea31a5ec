"""How a client reads a lease."""

import json

import pytest

from truegreen_core.exchange.sync import Lease


@pytest.mark.parametrize("invalid", [None, "2", 2.5, True, 0, -3, [2]])
def test_an_invalid_interface_version_means_the_first(invalid):
    lease = Lease.model_validate_json(json.dumps({"interface_version": invalid}))
    assert lease.interface_version == 1


def test_a_newer_apps_lease_is_read_without_its_additions():
    lease = {"interface_version": 9, "later": 1, "position": {"sequence": 4, "hash": "h", "by": 1}}
    read = Lease.model_validate(lease)
    assert (read.interface_version, read.position.sequence) == (9, 4)
