"""Files in the folders and buckets that an operator has listed in TOKENRY_STORAGE_PREFIXES."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic, sleep

from tokenry.access import current_scope, out_of_scope
from tokenry.errors import InvalidInput
from tokenry.object_store.backend import Backend, StorageUnreachable
from tokenry.object_store.local import LocalFiles
from tokenry.object_store.locations import (
    Location,
    outside_prefixes,
    parse_location,
    parse_prefixes,
)
from tokenry.object_store.s3 import S3
from tokenry.settings import Settings

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.1, 2
_SECONDS_OUTSIDE_A_TASK = 5


class Storage:
    def __init__(self, settings: Settings) -> None:
        self._prefixes = parse_prefixes(settings.storage_prefixes)
        self._timeout_seconds = settings.storage_timeout_seconds
        self._check: Callable[[], None] | None = None
        folders = [prefix for prefix in self._prefixes if prefix.scheme == "file"]
        self._backends: dict[str, Backend] = {"file": LocalFiles(folders), "s3": S3(self._retrying)}

    def locate(self, url: str, pointer: str | None = None) -> Location:
        """Parse a URL, refusing it unless the actor may use it. This touches no storage."""
        scope = current_scope()
        if scope and not scope.has_folder_for(parse_location(url, pointer).url):
            folders = ", ".join(scope.storage)
            may_use = f"only under {folders}" if folders else "nowhere, since it has no `storage`"
            raise out_of_scope(f"This key may link and write files {may_use}.", scope, pointer)
        return self.locate_recorded(url, pointer)

    def locate_recorded(self, url: str, pointer: str | None = None) -> Location:
        """As `locate`, for the files of a corpus or a dataset. Whoever sees that may read them."""
        if not self._prefixes:
            raise InvalidInput(
                "storage_disabled",
                "This server reads and writes no outside storage. Its operator can list file:// "
                "and s3:// folders in TOKENRY_STORAGE_PREFIXES.",
                pointer,
            )
        location = parse_location(url, pointer)
        if not any(location.is_under(prefix) for prefix in self._prefixes):
            raise outside_prefixes(location, pointer)
        return location

    def backend(self, location: Location) -> Backend:
        return self._backends[location.scheme]

    @contextmanager
    def waiting_out_outages(self, check: Callable[[], None]) -> Iterator[None]:
        """For a worker's task. `check` is called between attempts, and raises to stop them."""
        self._check = check
        try:
            yield
        finally:
            self._check = None

    def check(self) -> None:
        """Raise if the task that is reading has been cancelled."""
        if check := self._check:
            check()

    def _retrying(self) -> Iterator[None]:
        """Yield before each attempt at a request. Outside a task a caller is waiting, so few."""
        seconds = self._timeout_seconds
        if self._check is None:
            seconds = min(seconds, _SECONDS_OUTSIDE_A_TASK)
        deadline, pause = monotonic() + seconds, _FIRST_PAUSE_SECONDS
        yield
        while monotonic() < deadline:
            sleep(pause)
            self.check()
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            yield


__all__ = ["Backend", "Location", "Storage", "StorageUnreachable"]
