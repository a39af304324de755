from tokenry.analysis.splits import split_steps
from tokenry.api.http.blueprint import Blueprint
from tokenry.api.http.context import caller, provenance, registry, resolve
from tokenry.api.http.examples import (
    EXAMPLE_AUTHORSHIP,
    EXAMPLE_DIGEST,
    EXAMPLE_PROVENANCE,
    example_page,
)
from tokenry.contract.common import Page, PageQuery
from tokenry.contract.vocabularies import Alias, AliasRequest, Split, Version

blueprint = Blueprint("vocabularies", "Versions and their aliases")

EXAMPLE_VERSION = {
    "name": "demo",
    "version": 1,
    **EXAMPLE_PROVENANCE,
    "mode": "byte_bpe",
    "size": 259,
    "merge_count": 2,
    "special_tokens": {"<|end|>": 258},
    "aliases": ["production"],
    "options": {"mode": "byte_bpe", "vocab_size": 300, "split": "o200k"},
    "corpora": [{"name": "demo", "digest": EXAMPLE_DIGEST, "weight": 1}],
    "base": None,
    "job": "0f8c1d6e52b94a37a1c0d4e7b2f96358",
    "stop_reason": "min_pair_count",
    "engine": "native",
    "engine_reason": None,
    "warnings": [],
    **EXAMPLE_AUTHORSHIP,
}
EXAMPLE_ALIAS = {
    "name": "demo",
    "alias": "production",
    "version": 1,
    **EXAMPLE_PROVENANCE,
    "moves": [{"version": 1, "previous": None, **EXAMPLE_AUTHORSHIP}],
}


@blueprint.get("/vocabularies", role="reader")
@blueprint.query(PageQuery)
@blueprint.response(200, Page[Version], example=example_page(EXAMPLE_VERSION))
def list_vocabularies(query: PageQuery) -> Page[Version]:
    """List the highest version of each name"""
    vocabularies = registry().vocabularies
    return vocabularies.page(query.limit, query.cursor).map(vocabularies.describe)


@blueprint.get("/vocabularies/<name>/versions", role="reader")
@blueprint.query(PageQuery)
@blueprint.response(200, Page[Version], example=example_page(EXAMPLE_VERSION))
def list_versions(query: PageQuery, name: str) -> Page[Version]:
    """List a name's versions"""
    vocabularies = registry().vocabularies
    return vocabularies.versions(name, query.limit, query.cursor).map(vocabularies.describe)


@blueprint.get("/vocabularies/<ref>", role="reader")
@blueprint.response(200, Version, example=EXAMPLE_VERSION)
def get_vocabulary(ref: str) -> Version:
    """Describe a version"""
    vocabularies = registry().vocabularies
    return vocabularies.describe(vocabularies.get(ref))


@blueprint.get("/vocabularies/<ref>/split", role="reader")
@blueprint.response(200, Split, example={**EXAMPLE_PROVENANCE, "steps": ["o200k"]})
def get_split(ref: str) -> Split:
    """Show how a version splits text into pieces"""
    resolved = resolve(ref)
    return Split(**provenance(resolved), steps=split_steps(resolved.tokenizer.vocabulary))


@blueprint.delete("/vocabularies/<ref>", role="admin")
@blueprint.response(204)
def delete_version(ref: str) -> None:
    """Delete a version

    The reference must be `name@number`. It is a 409 while an alias, a bigram model or a job needs
    the version. Its number is never used again.
    """
    registry().vocabularies.delete(ref)


@blueprint.get("/vocabularies/<name>/aliases/<alias>", role="reader")
@blueprint.response(200, Alias, example=EXAMPLE_ALIAS)
def get_alias(name: str, alias: str) -> Alias:
    """Show an alias and its moves"""
    return registry().aliases.get(name, alias)


@blueprint.put("/vocabularies/<name>/aliases/<alias>", role="admin")
@blueprint.body(AliasRequest, example={"version": 1})
@blueprint.response(200, Alias, example=EXAMPLE_ALIAS)
def move_alias(body: AliasRequest, name: str, alias: str) -> Alias:
    """Point an alias at a version

    Every process sees the move within a second.
    """
    return registry().aliases.move(name, alias, body.version, by=caller().name)


@blueprint.delete("/vocabularies/<name>/aliases/<alias>", role="admin")
@blueprint.response(204)
def delete_alias(name: str, alias: str) -> None:
    """Delete an alias"""
    registry().aliases.delete(name, alias, by=caller().name)
