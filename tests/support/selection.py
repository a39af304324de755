"""Which tests run, and the report on those that were skipped."""

import sys
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest

# Nearly all their tests need a server, and importing their clients would take many seconds.
NOT_QUICK = (
    "api/compat",
    "api/requests",
    "api/test_schemathesis.py",
    "console",
    "faults",
    "object_store",
)
# These wait a lot. If they came last, one process would still be waiting when the others are done.
RUN_FIRST = ("faults", "object_store", "console", "operations")
TESTS = Path(__file__).parents[1]

_run = SimpleNamespace(is_quick=False, test_needs_a_variable=False)


def skip_if_quick():
    """Call before starting a server or loading public data."""
    if _run.is_quick:
        pytest.skip("need a server or public data (`make test` runs them)")


def note_needs_a_variable():
    """Call where a test would skip if a TOKENRY_ variable were not set."""
    skip_if_quick()
    _run.test_needs_a_variable = True


def pytest_addoption(parser):
    add = parser.addoption
    add("--quick", action="store_true", help="leave out servers, public data and slow tests")
    add("--sweep", action="store_true", help="compare with the oracles exhaustively")
    add("--no-skips", action="store_true", help="fail the run if any test is skipped")
    add("--list-skippable", type=Path, help="list in this file the tests that need a variable")
    add("--only-listed", type=Path, help="run only the tests that this file lists")


def pytest_configure(config):
    _run.is_quick = config.getoption("--quick")
    config.addinivalue_line("markers", "slow: left out by --quick")
    config.addinivalue_line("markers", "python313: deselected on an older Python")
    if config.getoption("--no-skips"):
        config.option.reportchars += "s"


def pytest_ignore_collect(collection_path):
    is_left_out = _run.is_quick and any(collection_path == TESTS / path for path in NOT_QUICK)
    return is_left_out or None  # False would override pytest's own rules


def pytest_collection_modifyitems(config, items):
    unwanted_markers = {"slow"} if _run.is_quick else set()
    if sys.version_info < (3, 13):
        unwanted_markers.add("python313")
    list_file = config.getoption("--only-listed")
    listed = set(list_file.read_text().splitlines()) if list_file else None

    # Of several tests with one id, xdist would run only one, and say nothing.
    if shared := [name for name, count in Counter(i.nodeid for i in items).items() if count > 1]:
        raise pytest.UsageError(f"Several tests share each of these ids: {shared}")

    wanted, deselected = [], []
    for item in items:
        is_listed = listed is None or item.nodeid in listed
        is_unwanted = any(marker.name in unwanted_markers for marker in item.iter_markers())
        (wanted if is_listed and not is_unwanted else deselected).append(item)
    config.hook.pytest_deselected(items=deselected)
    items[:] = sorted(wanted, key=_run_order)


def _run_order(item):
    folder = item.path.relative_to(TESTS).parts[0]
    return RUN_FIRST.index(folder) if folder in RUN_FIRST else len(RUN_FIRST)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    _run.test_needs_a_variable = False
    result = yield
    if _run.test_needs_a_variable and (list_file := item.config.getoption("--list-skippable")):
        with list_file.open("a") as file:
            file.write(f"{item.nodeid}\n")
    return result


def skip_reasons(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    # An xdist worker leaves the report to its controller.
    if reporter is None or hasattr(config, "workerinput"):
        return Counter()
    skipped = reporter.stats.get("skipped", [])
    return Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)


def pytest_sessionfinish(session):
    if session.config.getoption("--no-skips") and skip_reasons(session.config):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_unconfigure(config):
    if reasons := skip_reasons(config):
        counts = "; ".join(f"{count} {reason}" for reason, count in reasons.most_common())
        config.get_terminal_writer().line(f"Skipped tests: {counts}.", yellow=True)
