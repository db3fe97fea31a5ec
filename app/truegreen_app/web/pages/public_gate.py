"""A gate for someone who is not signed in: the text of its public check, and nothing else."""

from urllib.parse import urlencode

from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.responses import Response

from truegreen_app.gates.publish.check_run import published_content
from truegreen_app.store.gates.gates import GateRow
from truegreen_app.store.gates.verdicts import latest_verdict
from truegreen_app.store.subjects.repositories import RepositoryRow
from truegreen_app.web.api.frame import Call
from truegreen_app.web.pages.frame import SIGN_IN_PATH, as_number
from truegreen_app.web.pages.rendering import render
from truegreen_core.verdict.topics import lead_of

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).disable("image")


def show_public_gate(call: Call) -> Response | None:
    """None alike for what is private and what does not exist."""
    context, named = call.context, call.request.path_params
    repository_id, sha = as_number(named["repository"]), named["sha"]
    # On any other GitHub, `public` can mean everyone who works there.
    if not (context.settings.is_on_github_com and repository_id and sha.isalnum()):
        return None
    with context.database.reading() as session:
        repository = session.get(RepositoryRow, repository_id)
        gate = session.get(GateRow, (repository_id, sha))
        row = latest_verdict(session, repository_id, sha)
    if not (repository and gate and gate.check_run_id and row):
        return None
    if not call.request.app.state.service.users.is_public(repository):
        return None
    content = published_content(gate, row.verdict, context.settings)
    text = f"{content.summary}\n\n{content.text}" if content else ""
    if lead_of(row.verdict):  # its first paragraph says what the title does
        text = text.partition("\n\n")[2]
    opening, heading, sections = text.partition("\n### ")
    return render(
        context.settings,
        "public_gate",
        name=repository.full_name,
        sha=sha,
        on_github=f"{context.settings.github_url}/{repository.full_name}",
        check_run_id=gate.check_run_id,
        state=row.verdict.state if content else None,
        title=row.verdict.title if content else "Read this check on GitHub",
        opening=Markup(_MARKDOWN.render(opening)),
        sections=Markup(_MARKDOWN.render(heading + sections)),
        sign_in=f"{SIGN_IN_PATH}?{urlencode({'next': f'/repos/{repository_id}/commits/{sha}'})}",
    )
