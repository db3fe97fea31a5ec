"""A backtest as one HTML page that loads nothing and runs no script."""

from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from truegreen_app.admin.trial.backtest import Backtest
from truegreen_app.admin.trial.judgement import ONLY_THE_APP_KNOWS
from truegreen_app.admin.trial.outcomes import by_cause, by_outcome
from truegreen_app.admin.trial.report import sentences
from truegreen_core.verdict.findings import counted, spans


def render_page(name: str, backtests: Sequence[Backtest]) -> str:
    environment = Environment(
        loader=PackageLoader("truegreen_app.admin.trial.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("backtest.html").render(
        name=name,
        backtests=[each for each in backtests if each.merges],
        merges=[merge for each in backtests for merge in each.merges],
        is_partial=any(each.stopped_by for each in backtests),
        not_checked=ONLY_THE_APP_KNOWS,
        sentences=sentences,
        by_cause=by_cause,
        by_outcome=by_outcome,
        counted=counted,
        spans=spans,
    )
