"""An App that was registered without the event `status` keeps working."""

from truegreen_app.admin.setup.diagnosis import check_events
from truegreen_app.admin.setup.manifest import EVENTS
from truegreen_app.github.client import App


def test_its_lack_is_only_a_warning():
    others = [event for event in EVENTS if event != "status"]
    assert check_events(App.model_construct(events=others)).status == "warning"
    assert check_events(App.model_construct(events=EVENTS)).status == "ok"
