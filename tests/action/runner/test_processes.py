"""Real processes: clocks, signals, stragglers and readers that go away."""

import contextlib
import signal

import psutil
import pytest

from tests.support.repository import POLICY, Checkout

BUILD = ("run", "--json", "--kind", "build")


@pytest.fixture
def checkout(tmp_path):
    return Checkout.create(tmp_path, {"a": "a"})


def has_ended(pid):
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        for _ in range(100):
            if process.status() == psutil.STATUS_ZOMBIE:
                return True
            psutil.wait_procs([process], timeout=0.05)
        return False
    return True


def recorded(checkout):
    events = [entry["event"] for entry in checkout.truegreen("log", "--json").json["entries"]]
    return [event["receipt"] for event in events if event["type"] == "verification_executed"]


def test_a_timeout_ends_the_whole_group_even_if_it_ignores_the_request(checkout):
    script = "trap '' TERM; sleep 600 & echo $!; wait"
    receipt = checkout.truegreen(*BUILD, "--timeout", "1s", "--", script).receipt
    assert (receipt["outcome"], receipt["cause"]) == ("error", "timeout")
    assert has_ended(int(receipt["output_tail"]))


def test_each_check_has_its_own_clock(checkout):
    checkout.commit(
        {
            POLICY: "checks:\n  slow: {run: sleep 600, kind: build, timeout: 100ms}\n"
            "  next: {run: sleep 0.2, kind: build}\n"
        }
    )
    receipts = checkout.truegreen("run", "--json").json["receipts"]
    assert [(r["outcome"], r["cause"]) for r in receipts] == [("error", "timeout"), ("pass", None)]


def test_a_lingering_child_does_not_hang_the_run(checkout):
    receipt = checkout.truegreen(*BUILD, "--", "sleep 600 & echo $!").receipt
    assert receipt["outcome"] == "pass"
    assert has_ended(int(receipt["output_tail"]))


def test_nor_does_a_daemon_that_left_the_group(checkout):
    script = "import subprocess as s; print(s.Popen(['sleep', '600'], start_new_session=True).pid)"
    receipt = checkout.truegreen(*BUILD, "--", "python", "-c", script).receipt
    psutil.Process(int(receipt["output_tail"])).kill()
    assert receipt["outcome"] == "pass"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_output_is_live_and_an_interruption_leaves_a_receipt(checkout, number):
    checkout.commit(
        {
            POLICY: "checks:\n  slow: {run: 'sleep 600 & echo $!; wait', kind: build}\n"
            "  next: {run: 'true', kind: build}\n"
        }
    )
    process = checkout.start("run", "slow", "next")
    process.stdout.readline()
    child = int(process.stdout.readline())
    process.send_signal(number)
    stdout, stderr = process.communicate()
    assert (process.returncode, stderr) == (10, b"")
    assert b"not run: next" in stdout
    assert has_ended(child)
    assert [(r["outcome"], r["cause"]) for r in recorded(checkout)] == [("error", "killed")]


def test_a_closed_pipe_costs_no_receipt_and_shows_no_traceback(checkout):
    for words, code in ((("run", "--kind", "build", "--", "seq", "100000"), 0), (("log",), 141)):
        with checkout.start(*words) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == (b"", code)
    assert recorded(checkout)[0]["output_tail"].endswith("100000\n")


def test_concurrent_runs_and_a_killed_one_leave_one_chain(checkout):
    processes = [checkout.start(*BUILD, "--", "true") for _ in range(3)]
    processes.append(checkout.start(*BUILD, "--", "kill -9 $PPID"))
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0, 0, -9]
    assert checkout.truegreen("log", "--verify", "--json").json["entries"] == 3
