"""What the organisation's file says to one repository."""

from typing import NamedTuple

from truegreen_app.github.client import RepositoryClient
from truegreen_app.github.shared_policies import SharedFile
from truegreen_core.errors import InvalidFileError, Problem
from truegreen_core.policy.baseline import Baseline, organisation_source, speaks_for_its_owner
from truegreen_core.policy.organisation import Organisation, load_organisation


class Inherited(NamedTuple):
    baseline: Baseline | None = None
    outdated: tuple[str, ...] = ()
    # They quote a file that may be private, so they are for `doctor` alone.
    problems: tuple[Problem, ...] = ()


def read_organisation(client: RepositoryClient) -> Inherited:
    source = organisation_source(client.full_name)
    file = client.shared.organisation_file()
    if file is None:
        return Inherited()
    try:
        return Inherited(parse_organisation(source, file).baseline(client.full_name))
    except InvalidFileError as error:
        problems = error.problems
    if (good := client.shared.last_good(source)) and is_valid_organisation(good):
        baseline = parse_organisation(source, good).baseline(client.full_name)
        return Inherited(baseline, (source,), problems)
    # The pull request that repairs the file must not be locked out.
    is_its_home = speaks_for_its_owner(client.full_name)
    return Inherited(None if is_its_home else Baseline.broken(source), (), problems)


def parse_organisation(source: str, file: SharedFile) -> Organisation:
    if file.content is None:
        cause = "The file is too large to read, or is not a regular file."
        raise InvalidFileError([Problem(source, None, cause)])
    return load_organisation(source, file.content)


def is_valid_organisation(file: SharedFile) -> bool:
    try:
        parse_organisation("", file)
    except InvalidFileError:
        return False
    return True
