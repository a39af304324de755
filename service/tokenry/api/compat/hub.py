"""The routes of the Hugging Face Hub that its clients use to read a tokenizer."""

from urllib.parse import parse_qs, urlencode

import werkzeug
from flask import Response, jsonify, request

from tokenry.api.compat.hub_repository import (
    UnknownRevision,
    commit_of,
    describe_commit,
    files_of,
    find_revision,
    list_files,
    refs_of,
)
from tokenry.api.compat.shared import WithHeaders, detail_of
from tokenry.api.http.answers import JSON_TYPE
from tokenry.api.http.blueprint import Blueprint, load_body
from tokenry.api.http.context import caller, provenance_headers, registry, settings, whole_body
from tokenry.api.http.examples import EXAMPLE_DIGEST
from tokenry.api.http.problems import problem_for
from tokenry.contract import limits
from tokenry.contract.compatibility import (
    HubAuth,
    HubCommit,
    HubCommitsQuery,
    HubFile,
    HubPathsRequest,
    HubRefs,
    HubRepository,
    HubSibling,
    HubToken,
    HubUser,
)
from tokenry.contract.names import quoted
from tokenry.errors import Forbidden, NotFound

_ANY_OBJECT = {"type": "object", "additionalProperties": True}

blueprint = Blueprint("hub", "The Hugging Face Hub, read-only. Set HF_ENDPOINT to /hub.")

OWNER = "tokenry"
REPOSITORY = f"/hub/api/models/{OWNER}/<name>"
EXAMPLE_HASH = EXAMPLE_DIGEST[7:47]
EXAMPLE_REPOSITORY = {
    "id": f"{OWNER}/demo",
    "author": OWNER,
    "sha": EXAMPLE_HASH,
    "private": True,
    "tags": [],
    "siblings": [{"rfilename": "tokenizer.json", "size": 5120, "blobId": EXAMPLE_HASH}],
}
EXAMPLE_TREE = [{"type": "file", "path": "tokenizer.json", "size": 5120, "oid": EXAMPLE_HASH}]
EXAMPLE_REFS = {
    "branches": [{"name": "main", "ref": "refs/heads/main", "targetCommit": EXAMPLE_HASH}],
    "tags": [{"name": "1", "ref": "refs/tags/1", "targetCommit": EXAMPLE_HASH}],
    "converts": [],
    "pullRequests": [],
}
EXAMPLE_COMMIT = {
    "id": EXAMPLE_HASH,
    "title": "demo@1",
    "message": "byte_bpe with 259 ids",
    "authors": [{"user": "ci"}],
    "date": "2026-01-15T09:30:00.000000Z",
}
EXAMPLE_USER = {
    "type": "user",
    "name": "search",
    "orgs": [],
    "auth": {"type": "access_token", "accessToken": {"displayName": "search", "role": "read"}},
}
PATHS_BODY = {
    "schema": {
        "type": "object",
        "properties": {"paths": {"type": "array", "items": {"type": "string"}}},
    },
    "example": {"paths": ["tokenizer.json"]},
}
COMMITS_PER_PAGE = 100
_LONGEST_FORM_FIELD = 100  # a longer one names no file, and decoding it could take seconds


class UnknownFile(NotFound):
    def __init__(self, path: str) -> None:
        holds = "A repository holds only tokenizer.json and tokenizer_config.json"
        super().__init__("unknown_file", f"{holds}, and no {quoted(path)}.")


@blueprint.get("/hub/<owner>/<name>/resolve/<revision>/<path:filename>", role="reader")
@blueprint.response(200, {"type": "object"}, example={"version": "1.0", "model": {"type": "BPE"}})
def hub_download(owner: str, name: str, revision: str, filename: str) -> werkzeug.Response:
    """Download tokenizer.json or tokenizer_config.json

    The owner is `tokenry`. The revision is `main`, a version, an alias, or the commit that
    `X-Repo-Commit` gave.
    """
    if owner != OWNER:  # as an unknown route, transformers would report no connection
        raise NotFound("unknown_repository", f"HF_ENDPOINT serves only {OWNER}/NAME here.")
    entry = find_revision(name, revision)
    if file := files_of(entry).get(filename):
        response: werkzeug.Response = Response(file.data, content_type=JSON_TYPE)
        response.set_etag(file.blob_id)
        response.make_conditional(request, accept_ranges=True, complete_length=len(file.data))
    else:
        response = hub_error(UnknownFile(filename))
    # On a 404 too: clients note under the commit which files it lacks, for use offline.
    response.headers.update({"X-Repo-Commit": commit_of(entry), **provenance_headers(entry)})
    return response


@blueprint.get(REPOSITORY, role="reader")
@blueprint.response(200, HubRepository, example=EXAMPLE_REPOSITORY)
def hub_repository(name: str) -> HubRepository:
    """Describe a name's highest version as a repository"""
    return _describe(name, "main")


@blueprint.get(f"{REPOSITORY}/revision/<revision>", role="reader")
@blueprint.response(200, HubRepository, example=EXAMPLE_REPOSITORY)
def hub_revision(name: str, revision: str) -> HubRepository:
    """Describe a revision as a repository"""
    return _describe(name, revision)


@blueprint.get(f"{REPOSITORY}/tree/<revision>", role="reader")
@blueprint.response(200, list[HubFile], example=EXAMPLE_TREE)
def hub_tree(name: str, revision: str) -> list[HubFile]:
    """List a revision's files"""
    return list_files(find_revision(name, revision))


@blueprint.get(f"{REPOSITORY}/tree/<revision>/<path:folder>", role="reader")
@blueprint.response(200, list[HubFile], example=[])
def hub_folder(name: str, revision: str, folder: str) -> list[HubFile]:
    """List a folder

    transformers looks for further chat templates in one. There are no folders, so this is a 404.
    """
    find_revision(name, revision)
    raise UnknownFile(folder)


@blueprint.post(f"{REPOSITORY}/paths-info/<revision>", role="reader")
@blueprint.doc(
    requestBody={
        "content": {JSON_TYPE: PATHS_BODY, "application/x-www-form-urlencoded": PATHS_BODY}
    }
)
@blueprint.response(200, list[HubFile], example=EXAMPLE_TREE)
def hub_paths_info(name: str, revision: str) -> list[HubFile]:
    """Describe some of a revision's files

    A path that it does not have is left out of the answer.
    """
    entry = find_revision(name, revision)
    paths = load_body(HubPathsRequest).paths if request.is_json else _paths_in_form()
    return [file for file in list_files(entry) if file.path in paths]


@blueprint.get(f"{REPOSITORY}/refs", role="reader")
@blueprint.response(200, HubRefs, example=EXAMPLE_REFS)
def hub_refs(name: str) -> HubRefs:
    """List `main` and the aliases as branches, and the versions as tags"""
    return refs_of(name)


@blueprint.get(f"{REPOSITORY}/commits/<revision>", role="reader")
@blueprint.query(HubCommitsQuery)
@blueprint.response(200, list[HubCommit], example=[EXAMPLE_COMMIT])
def hub_commits(query: HubCommitsQuery, name: str, revision: str) -> WithHeaders[list[HubCommit]]:
    """List a revision's version and the lower ones as commits, highest first

    If there are more than 100, the `Link` header gives the address of the next page.
    """
    entry = find_revision(name, revision)
    page = registry().vocabularies.history(entry, COMMITS_PER_PAGE, query.cursor)
    headers = {}
    if page.next_cursor:
        following = f"{request.base_url}?{urlencode({'cursor': page.next_cursor})}"
        headers["Link"] = f'<{following}>; rel="next"'
    return [describe_commit(version) for version in page.items], headers


@blueprint.get(f"{REPOSITORY}/auth-check", role="reader")
@blueprint.response(200, _ANY_OBJECT, example={})
def hub_auth_check(name: str) -> Response:
    """Check that the key may read a repository"""
    find_revision(name, "main")
    return jsonify({})  # the status is the whole answer


@blueprint.get(f"{REPOSITORY}/auth-check/write", role="reader")
@blueprint.response(200, _ANY_OBJECT, example={})
def hub_write_check(name: str) -> Response:
    """Check that the key may write to a repository

    No key may, so this is a 403.
    """
    find_revision(name, "main")
    raise Forbidden("read_only", "/hub is read-only. Add a version with `tokenry import`.")


@blueprint.get("/hub/api/whoami-v2", role="reader")
@blueprint.response(200, HubUser, example=EXAMPLE_USER)
def hub_whoami() -> HubUser:
    """Name the key, for `hf auth login`"""
    name = caller().name or OWNER
    return HubUser(name=name, auth=HubAuth(access_token=HubToken(display_name=name)))


def _paths_in_form() -> list[str]:
    with whole_body("max_json_bytes") as body:
        form = body.read()
    limits.BATCH.check(form.count(b"&"), settings(), "/paths")
    short = b"&".join(field for field in form.split(b"&") if len(field) <= _LONGEST_FORM_FIELD)
    return parse_qs(short.decode(errors="replace")).get("paths", [])


def _describe(name: str, revision: str) -> HubRepository:
    entry = find_revision(name, revision)
    siblings = [
        HubSibling(rfilename=file.path, size=file.size, blob_id=file.oid)
        for file in list_files(entry)
    ]
    return HubRepository(
        id=f"{OWNER}/{name}", author=OWNER, sha=commit_of(entry), siblings=siblings
    )


def hub_error(error: Exception) -> werkzeug.Response:
    """The Hub's clients read an error from its headers, since they mostly ask with HEAD."""
    problem = problem_for(error)
    problem.headers["X-Error-Message"] = detail_of(problem).encode("unicode_escape").decode()
    if problem.status_code == 404:
        codes = {UnknownFile: "EntryNotFound", UnknownRevision: "RevisionNotFound"}
        problem.headers["X-Error-Code"] = codes.get(type(error), "RepoNotFound")
    return problem


blueprint.register_error_handler(Exception, hub_error)
