import sqlite3
from contextlib import closing

import pytest

from support.registry import let_leases_run_out, submit_training
from tokenry.registry.jobs.broker import QUEUE, WAKE_TASK, celery_app
from tokenry_workers import sweeper
from tokenry_workers.sweeper import Sweeper


@pytest.fixture
def take_messages(registry):
    """Empties the embedded broker, and returns the names of the tasks that it held."""

    def take():
        names = []
        with celery_app(registry.settings).connection_for_read() as connection:
            while message := connection.default_channel.basic_get(QUEUE, no_ack=True):
                names.append(message.headers["task"])
        return names

    return take


def submit(registry):
    return submit_training(registry, {"name": "demo", "documents": ["abab"]})


def test_a_consumed_message_leaves_no_row_behind(registry, take_messages):
    submit(registry)
    assert take_messages() == [WAKE_TASK]
    with closing(sqlite3.connect(registry.settings.data_dir / "broker.sqlite3")) as broker:
        assert broker.execute("SELECT count(*) FROM kombu_message").fetchone() == (0,)


def test_lost_messages_are_sent_again_only_for_idle_processes(registry, take_messages):
    for _ in range(3):
        submit(registry)
    take_messages()
    Sweeper(registry, lambda: 0).sweep()
    assert take_messages() == []
    Sweeper(registry, lambda: 2).sweep()
    assert take_messages() == [WAKE_TASK] * 2


@pytest.mark.slow
def test_sending_backs_off_while_nobody_claims_the_task(registry, take_messages, monkeypatch):
    submit(registry)
    take_messages()
    sweeping, sent_at = Sweeper(registry, lambda: 1), []
    for second in range(24):
        monkeypatch.setattr(sweeper, "monotonic", lambda second=second: second)
        sweeping.sweep()
        sent_at += [second for _ in take_messages()]
    assert sent_at == [0, 1, 3, 7, 15, 23]


def test_a_task_whose_lease_ran_out_is_queued_and_sent(registry, take_messages):
    job = submit(registry)
    registry.tasks.claim()
    take_messages()
    let_leases_run_out(registry)
    Sweeper(registry, lambda: 1).sweep()
    assert (registry.jobs.get(job.id).state, take_messages()) == ("queued", [WAKE_TASK])
