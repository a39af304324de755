"""file:// and s3:// URLs, compared by whole path segments so that /data never admits /data2."""

import re
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

from tokenry.errors import InvalidInput

MAX_URL_LENGTH = 4096
_URL = re.compile(r"(file)://(?:localhost)?()(/.*)|(s3)://([A-Za-z0-9][\w.-]*)(/.*|)", re.DOTALL)
_NEEDS_ESCAPE = re.compile(r"[%\x00-\x1f\udc80-\udcff]")


class Location(NamedTuple):
    scheme: str
    bucket: str  # "" for a local file
    parts: tuple[str, ...]

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    @property
    def url(self) -> str:
        """A file:// URL has percent escapes. An s3:// URL has none, as in the AWS tools."""
        path = self.path
        if self.scheme == "file":
            path = _NEEDS_ESCAPE.sub(lambda found: quote(found[0], errors="surrogateescape"), path)
        return f"{self.scheme}://{self.bucket}/{path}"

    def child(self, *names: str) -> Self:
        return self._replace(parts=(*self.parts, *names))

    def is_under(self, folder: "Location") -> bool:
        return self._replace(parts=self.parts[: len(folder.parts)]) == folder


def parse_location(url: str, pointer: str | None = None) -> Location:
    """The URL is not quoted in a refusal, since a wrong one may hold a password."""
    found = _URL.fullmatch(url) if len(url) <= MAX_URL_LENGTH else None
    if found is None:
        raise InvalidInput(
            "bad_location",
            "A location looks like file:///folder/name or s3://bucket/key. It names no host, "
            "port or credentials: those come from the workers' environment.",
            pointer,
        )
    scheme, bucket, path = (group for group in found.groups() if group is not None)
    if scheme == "file":
        path = re.sub("/+", "/", unquote(path, errors="surrogateescape"))
    if "\0" in path or {".", ".."}.intersection(re.split(r"[/\\]", path)):
        raise InvalidInput("bad_location", "A location may not have `.`, `..` or NUL.", pointer)
    path = path.removeprefix("/").removesuffix("/")
    return Location(scheme, bucket, tuple(path.split("/")) if path else ())


def parse_prefixes(setting: str) -> list[Location]:
    try:
        return [parse_location(url.strip()) for url in setting.split(",") if url.strip()]
    except InvalidInput as error:
        raise InvalidInput(
            "bad_setting",
            f"TOKENRY_STORAGE_PREFIXES must be locations separated by commas. {error.detail}",
        ) from None


def outside_prefixes(location: Location, pointer: str | None = None) -> InvalidInput:
    return InvalidInput(
        "location_not_allowed",
        f"{location.url.partition('?')[0]!r:.300} leads outside the folders in "
        "TOKENRY_STORAGE_PREFIXES. Use one of those, or ask the operator to add this one.",
        pointer,
    )
