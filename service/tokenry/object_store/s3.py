"""Objects on an S3 server, through boto3, which finds the credentials and the endpoint itself.

boto3's messages quote the endpoint, so only an error's code or class is ever passed on.
"""

import base64
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from tempfile import TemporaryFile
from typing import IO, Any, TypeVar

from tokenry.errors import InvalidInput, OutOfSpace
from tokenry.object_store.backend import StorageRefused, StorageUnreachable, file_missing
from tokenry.object_store.locations import Location
from tokenry.object_store.patterns import Pattern

Result = TypeVar("Result")

_HASH_KEY = "tokenry-sha256"  # in an object's metadata
_CONNECT_SECONDS, _READ_SECONDS = 5, 30
_CREDENTIAL_LOOKUPS = 3


class _Missing(StorageRefused):
    pass


class _Taken(StorageRefused):
    pass


class _PastEnd(StorageRefused):
    pass


class _NotImplemented(StorageRefused):
    pass


_REFUSALS = {404: _Missing, 412: _Taken, 416: _PastEnd, 501: _NotImplemented}


class S3:
    def __init__(self, attempts: Callable[[], Iterator[None]]) -> None:
        self._attempts = attempts
        self._write_condition = {"IfNoneMatch": "*"}

    def find(self, pattern: Pattern) -> Iterator[tuple[Location, int]]:
        base = pattern.base
        if base.parts and not pattern.has_wildcard and (size := self._file_size(base)):
            yield base, size
            return
        folder = f"{base.path}/" if base.parts else ""
        query = {"Bucket": base.bucket, "Prefix": folder + pattern.name_start}
        while True:
            page = self._request(base, lambda: self._client.list_objects_v2(**query))
            for entry in page.get("Contents", ()):
                names = entry["Key"].removeprefix(folder).split("/")
                if names[-1] and pattern.matches(names):  # a key that ends in / marks a folder
                    yield base.child(*names), entry["Size"]
            if not page.get("IsTruncated"):
                return
            query["ContinuationToken"] = page["NextContinuationToken"]

    def size(self, file: Location) -> int | None:
        head = self._head(file)
        return None if head is None else int(head["ContentLength"])

    def read(self, file: Location, start: int, size: int) -> bytes:
        def get() -> bytes:
            span = f"bytes={start}-{start + size - 1}"
            with self._client.get_object(**_address(file), Range=span)["Body"] as body:
                return bytes(body.read())

        try:
            return self._request(file, get)
        except _PastEnd:
            return b""
        except _Missing:
            raise file_missing(file) from None

    def draft(self, folder: Location, owner: str) -> AbstractContextManager[IO[bytes]]:
        return TemporaryFile()

    def create(self, file: Location, draft: IO[bytes], sha256: str) -> bool:
        def put() -> None:
            draft.seek(0)
            self._client.put_object(
                **_address(file),
                Body=draft,
                **self._write_condition,
                ChecksumSHA256=base64.b64encode(bytes.fromhex(sha256)).decode(),
                Metadata={_HASH_KEY: sha256},
            )

        # Some servers ignore or refuse If-None-Match, so look first.
        if self._head(file) is not None:
            return False
        try:
            self._request(file, put)
        except _Taken:
            return False
        except _NotImplemented:
            if not self._write_condition:
                raise
            self._write_condition = {}  # as on Backblaze B2
            return self.create(file, draft, sha256)
        return True

    def holds(self, file: Location, size: int, sha256: str) -> bool:
        head = self._head(file) or {}
        metadata = {name.lower(): value for name, value in head.get("Metadata", {}).items()}
        return (head.get("ContentLength"), metadata.get(_HASH_KEY)) == (size, sha256)

    def remove(self, file: Location) -> None:
        self._request(file, lambda: self._client.delete_object(**_address(file)))

    def remove_drafts(self, folder: Location, owner: str) -> None:
        """A draft here is a temporary file with no name, which goes with its process."""

    def _file_size(self, location: Location) -> int | None:
        """A policy that allows only `folder/*` answers 403 for the key `folder`."""
        try:
            return self.size(location)
        except StorageRefused:
            return None

    def _head(self, file: Location) -> Any:
        try:
            return self._request(file, lambda: self._client.head_object(**_address(file)))
        except _Missing:
            return None

    @cached_property
    def _client(self) -> Any:
        import boto3
        from botocore.config import Config
        from botocore.exceptions import NoCredentialsError

        # A client looks for credentials only once, so one that found none must not be kept.
        session = boto3.Session()
        if session.get_credentials() is None:
            raise NoCredentialsError
        config = Config(
            connect_timeout=_CONNECT_SECONDS,
            read_timeout=_READ_SECONDS,
            retries={"total_max_attempts": 1},  # `_request` retries, and can be cancelled
        )
        return session.client("s3", config=config)

    def _request(self, location: Location, send: Callable[[], Result]) -> Result:
        try:
            from botocore import exceptions
            from urllib3.exceptions import HTTPError
        except ImportError:
            raise InvalidInput(
                "extra_missing", 'S3 needs boto3. In a clone, run: pip install ".[s3]"'
            ) from None
        broken = (exceptions.ConnectionError, exceptions.HTTPClientError, HTTPError)
        failed_lookups = 0
        for _ in self._attempts():
            try:
                return send()
            except (*broken, exceptions.IncompleteReadError) as error:
                cause = type(error).__name__
            except exceptions.ClientError as error:
                cause = _passing_cause(error.response, location)
            except (exceptions.NoCredentialsError, exceptions.CredentialRetrievalError) as error:
                # An instance's or a container's role comes from a service, which may be slow.
                cause, failed_lookups = type(error).__name__, failed_lookups + 1
                if failed_lookups == _CREDENTIAL_LOOKUPS:
                    raise _refusal(StorageRefused, location, cause) from None
            except (exceptions.BotoCoreError, ValueError) as error:
                raise _refusal(StorageRefused, location, type(error).__name__) from None
        raise StorageUnreachable(
            "storage_unreachable",
            f"The S3 server is down or busy for {location.url} ({cause}). Check that it runs, "
            "and AWS_ENDPOINT_URL. A job waits for TOKENRY_STORAGE_TIMEOUT_SECONDS.",
        )


def _passing_cause(response: dict[str, Any], location: Location) -> str:
    """Return the code of an error that another attempt may get past, and raise any other."""
    status = response["ResponseMetadata"]["HTTPStatusCode"]
    cause = re.sub(r"\W", "", str(response["Error"].get("Code", status)))[:60]
    if status == 507:
        detail = f"The S3 server has no room for {location.url} ({cause}). Free some space there."
        raise OutOfSpace("out_of_space", detail) from None
    is_failing = status >= 500 and status not in (501, 505)
    is_busy = status in (408, 409, 429)  # 409 is a conditional write that met another
    if is_failing or is_busy or cause == "RequestTimeout":
        return cause
    raise _refusal(_REFUSALS.get(status, StorageRefused), location, cause) from None


def _address(file: Location) -> dict[str, str]:
    return {"Bucket": file.bucket, "Key": file.path}


def _refusal(kind: type[StorageRefused], location: Location, cause: str) -> StorageRefused:
    return kind(
        "storage_refused",
        f"{location.url} cannot be used: {cause}. Check the bucket's name, and the AWS_ variables "
        "in the environment of tokenry's processes.",
    )
