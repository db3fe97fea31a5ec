"""Plays the workflows of a folder of clones to the service, and counts the wrong verdicts.

python -m tests.repositories FOLDER [--only NAME] [--kind KIND] [--labels FILE] [--called FOLDER]
"""

import argparse
import gc
import sys
from pathlib import Path

from tests.repositories import report
from tests.repositories.clones import clones_in
from tests.repositories.service import serving
from tests.repositories.stories import KINDS, Stories
from tests.soak.in_process import InProcess


def main(arguments=None):
    options, results = _options(arguments), []
    choices = {"seed": options.seed, "every_job": options.every_job, "commits": options.commits}
    with InProcess() as host:
        for clone in options.clones:
            with serving(host) as gate:
                stories = Stories(gate, clone, options.called, **choices)
                # In this order, because a replay moves the default branch.
                for kind in sorted(set(options.kind), key=KINDS.index):
                    for result in stories.play(kind):
                        report.print_result(result, options.labels)
                        results.append(result)
    report.print_figures(results, options.labels)
    return int(any(report.is_wrong(each, options.labels) for each in results))


def _options(arguments):
    name, summary = "python -m tests.repositories", __doc__.split("\n")[0]
    parser = argparse.ArgumentParser(name, description=summary)
    add = parser.add_argument
    add("clones", type=_clones, metavar="FOLDER", help="one clone in each subfolder")
    add("--only", nargs="+", default=[""], metavar="NAME", help="parts of subfolders' names")
    add("--kind", nargs="+", choices=KINDS, default=KINDS, help="default: all")
    add("--labels", type=_labels, default={}, metavar="FILE", help="lines of `COMMIT LABEL`")
    add("--called", type=_clones, default=[], metavar="FOLDER", help="clones of called workflows")
    add("--commits", type=int, default=4, help="how many to replay of each clone; default: 4")
    add("--seed", type=int, default=0, help="chooses the job that breaks")
    add("--every-job", action="store_true", help="break each job that verifies, in turn")
    options = parser.parse_args(arguments)
    options.clones = [c for c in options.clones if any(part in c.name for part in options.only)]
    if not options.clones:
        parser.error("no clone's name contains what --only gives")
    return options


def _clones(folder):
    if not (Path(folder).is_dir() and (clones := clones_in(Path(folder)))):
        raise argparse.ArgumentTypeError(f"{folder} is not a folder with git clones in it")
    return clones


def _labels(file):
    """A line has a full commit id, `harmless` or `weakening`, and any remark. `#` is a comment."""
    try:
        lines = Path(file).read_text("utf-8-sig").splitlines()
    except OSError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    labels = {}
    for number, line in enumerate(lines, 1):
        match line.partition("#")[0].split():
            case []:
                pass
            case [commit, report.HARMLESS | report.WEAKENING as label, *_] if len(commit) == 40:
                labels[commit] = label
            case _:
                expected = "a full commit id, then `harmless` or `weakening`"
                raise argparse.ArgumentTypeError(f"{file}, line {number}: expected {expected}")
    return labels


if __name__ == "__main__":
    gc.freeze()  # or each full collection would walk every imported module
    gc.set_threshold(50_000)
    sys.exit(main())
