"""Webhooks arrive signed, late, twice or never, and the API can lag behind them."""

from githubkit.webhooks import verify


def test_a_delivery_is_signed_and_its_receiver_can_call_back(github, pr, api, receiver):
    receiver.answer = lambda: api.get("/pulls/1").status_code
    pr.label("ready")
    [(headers, body)] = receiver.received
    assert headers["x-github-event"] == "pull_request"
    assert verify(github.app.webhook_secret, body, headers["x-hub-signature-256"])
    assert github.webhooks.deliveries[0].status == 200


def test_only_subscribed_events_are_sent(github, pr, receiver):
    github.app.events.remove("issue_comment")
    pr.comment("Unheard")
    with github.webhooks.lost():
        pr.label("lost")
    assert receiver.received == []


def test_held_webhooks_are_shuffled_repeated_and_lost(github, pr, receiver):
    github.webhooks.hold()
    pr.run("ci.yml", dict.fromkeys("abcd", "success"))
    order = [each.guid for each in github.webhooks.held]
    assert receiver.received == []
    github.webhooks.release(seed=1, lose=0.3, repeat=0.3)
    arrived = [headers["x-github-delivery"] for headers, _ in receiver.received]
    assert set(arrived) < set(order)
    assert len(set(arrived)) < len(arrived)
    assert arrived != sorted(arrived, key=order.index)


def test_a_failed_delivery_can_be_requested_again(github, pr, as_app, receiver):
    receiver.answer = lambda: 503
    pr.label("ready")
    [failed] = as_app.get("/app/hook/deliveries?status=failure").json()
    receiver.answer = lambda: 202
    assert as_app.post(f"/app/hook/deliveries/{failed['id']}/attempts").status_code == 202
    github.webhooks.drain()
    newest = as_app.get("/app/hook/deliveries?per_page=1")
    assert [(each["guid"], each["redelivery"]) for each in newest.json()] == [
        (failed["guid"], True)
    ]
    assert as_app.get(newest.links["next"]["url"]).json() == [failed]


def test_a_lagging_api_shows_old_state_but_takes_writes(github, pr, api):
    old, run = pr.head, pr.start_run("ci.yml", ["test"])
    with github.lagging():
        run.finish()
        pr.push({"more": "1"})
        api.post("/check-runs", json={"name": "gate", "head_sha": pr.head})
        assert api.get("/pulls/1").json()["head"]["sha"] == old
        assert api.get(f"/actions/runs/{run.id}/jobs").json()["jobs"][0]["status"] == "in_progress"
        assert api.get(f"/commits/{pr.head}/check-runs").json()["total_count"] == 1
    assert api.get(f"/actions/runs/{run.id}").json()["conclusion"] == "success"
