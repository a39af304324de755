import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import msgspec
import orjson
import psutil
import pytest

from support.processes import eventually
from tokenry.errors import InvalidInput, Unavailable
from tokenry.isolation.frames import Allowance
from tokenry.isolation.pool import ChildFailed, Pool

MIB = 2**20
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has this limit")


def code(source):
    """A call that a child can unpickle, which a function of this module is not."""
    return partial(eval, source, {})


@pytest.fixture(scope="module")
def pool():
    return Pool("tests", size=2, max_idle_bytes=100 * MIB, max_long_jobs=1)


def test_a_result_is_plain_data_of_the_stated_type(pool):
    assert pool.call(partial(dict, a=b"\xff"), dict[str, bytes]) == {"a": b"\xff"}
    with pytest.raises(msgspec.ValidationError):
        pool.call(partial(str, 1), int)


def test_an_answer_is_never_unpickled(pool, tmp_path):
    made = tmp_path / "made"
    payload = f"cos\nmkdir\n(V{made}\ntR.".encode()
    forge = f"setattr(__import__('msgspec').msgpack, 'encode', lambda _: {payload!r})"
    with pytest.raises(msgspec.DecodeError):
        Pool("tests", size=1).call(code(forge), int)
    assert not made.exists()


def test_what_a_child_prints_is_not_taken_for_its_answer(pool):
    assert pool.call(code("print('x' * 99, flush=True) or 7"), int) == 7


def test_a_refusal_keeps_its_status_and_words(pool):
    source = "from tokenry.errors import *; raise InvalidInput('no_token', 'In \\udc80.', '/text')"
    with pytest.raises(InvalidInput) as refusal:
        pool.call(partial(exec, source, {}), int)
    error = refusal.value
    assert (error.code, error.detail, error.pointer) == ("no_token", "In \udc80.", "/text")


def test_any_other_error_comes_back_with_its_traceback(pool):
    with pytest.raises(RuntimeError, match="JSONDecodeError"):
        pool.call(partial(orjson.loads, b"["), int)


def test_a_feed_crosses_as_it_is_read(pool):
    feed = iter(range(5))
    assert pool.call(next, int, feed=feed) == 0
    assert pool.call(list, list[int], feed=feed) == [1, 2, 3, 4]


@on_linux
@pytest.mark.slow
def test_a_parser_that_runs_out_of_memory_counts_as_passing_the_limit(pool):
    lists = b"[%b[]]" % (b"[]," * 3_000_000)
    with pytest.raises(ChildFailed):
        pool.call(partial(orjson.loads, lists), list, Allowance(memory_bytes=330 * MIB))


def test_sixteen_calls_share_the_children(pool):
    slow = code("__import__('time').sleep(0.02) or __import__('os').getpid()")
    with ThreadPoolExecutor(16) as threads:
        assert len(set(threads.map(lambda _: pool.call(slow, int), range(16)))) <= 2
    # The threads that started them have ended, and the children have not.
    assert psutil.pid_exists(pool.call(os.getpid, int))


def test_a_call_that_waits_for_a_child_can_be_stopped():
    pool, stop = Pool("tests", size=0), partial(next, iter(()))
    with pytest.raises(StopIteration):
        pool.call(os.getpid, int, check=stop)


def test_a_long_job_past_the_limit_is_refused(pool):
    with pool.long_job(), pytest.raises(Unavailable) as refusal, pool.long_job():
        pass
    assert refusal.value.code == "server_busy"
    with pool.long_job():
        assert pool.call(int, int) == 0


@on_linux
def test_a_child_that_keeps_much_memory_is_not_kept(pool):
    first = pool.call(os.getpid, int)
    assert pool.call(os.getpid, int) == first
    hoard = "setattr(__import__('os'), 'kept', b'a' * 2**27) or __import__('os').getpid()"
    assert pool.call(code(hoard), int) == first
    assert not psutil.pid_exists(first)


@on_linux
def test_a_child_in_a_long_c_call_dies_with_its_killed_parent():
    program = (
        "from functools import partial; from tokenry.isolation.pool import Allowance, Pool;"
        "Pool('tests', size=1).call(partial(pow, 9, 9**9), int, Allowance(cpu_seconds=100))"
    )
    with subprocess.Popen([sys.executable, "-c", program]) as parent:
        try:
            (child,) = eventually(psutil.Process(parent.pid).children)
            eventually(lambda: child.num_threads() > 1)
            time.sleep(0.2)
        finally:
            parent.kill()
    eventually(lambda: not child.is_running() or child.status() == psutil.STATUS_ZOMBIE)
