"""A repository's plans: what agents say of each task, beside what the App saw of it."""

from starlette.responses import Response

from truegreen_app.store.views.plans import MAX_PLAN_EVENTS, plan_entries, recent_plan_names
from truegreen_app.store.views.tasks import tasks_now
from truegreen_app.web.pages.frame import Visit
from truegreen_core.history.plans import rebuild_plans

LISTED_PLANS = 30


def show_plans(visit: Visit) -> Response:
    visit.member.require_team()
    repository_id = visit.repository_id
    with visit.context.database.reading() as session:
        names = recent_plan_names(session, repository_id, LISTED_PLANS)
        name = visit.query.get("name") or next(iter(names), "")
        entries = plan_entries(session, repository_id, name) if name else []
        plan = next((each for each in rebuild_plans(entries) if each.plan_name == name), None)
        tasks = plan.tasks.values() if plan else ()
        states = tasks_now(session, repository_id, name, tasks, visit.context.clock())
    is_cut = len(entries) >= MAX_PLAN_EVENTS
    return visit.page("plans", names=names, name=name, plan=plan, states=states, is_cut=is_cut)
