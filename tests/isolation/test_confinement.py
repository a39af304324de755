from functools import partial

import orjson
import pytest

from tokenry.isolation.confinement import ChildFailed, call_confined


@pytest.mark.slow
def test_a_parser_that_runs_out_of_memory_counts_as_passing_the_limit():
    lists = b"[%b[]]" % (b"[]," * 3_000_000)
    with pytest.raises(ChildFailed):
        call_confined(partial(orjson.loads, lists), 330 * 2**20, 60)


def test_any_other_error_comes_back_with_its_traceback():
    with pytest.raises(RuntimeError, match="JSONDecodeError"):
        call_confined(partial(orjson.loads, b"["), 2**30, 60)
