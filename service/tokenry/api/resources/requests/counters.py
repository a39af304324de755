"""Choosing what counts a request: a provider's rule, or a stored vocabulary's chat template."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tokenry.api.http.context import client_check, registry, resolve, settings
from tokenry.chat.conversation import Conversation
from tokenry.contract.names import quoted
from tokenry.errors import InvalidInput, NotFound
from tokenry.models.counting import HostedCounter, with_ctok, with_tokenizer
from tokenry.models.names import Identity
from tokenry.models.open_models import TemplateCounter
from tokenry.models.providers.claude_counter import CounterMissing, counter_name
from tokenry.models.resolving import Model
from tokenry.models.tally import Count
from tokenry.registry.families import belongs_to, find_family, find_open_model
from tokenry.registry.vocabularies.catalog import Resolved


@dataclass(frozen=True)
class Counter:
    model: Model
    count: Callable[[Conversation], Count]
    resolved: Resolved | None  # None for Claude, which a library counts


def choose_counter(name: str, vocabulary: str | None) -> Counter:
    model = registry().models.resolve(name)
    given = resolve(vocabulary) if vocabulary is not None else None
    own = resolve(model.vocabulary) if model.vocabulary else _stored_as(model)
    if own and _has_template(own) and (given is None or given.digest == own.digest):
        # A stored vocabulary that is named after a hosted model is not that model.
        is_model = model.entry or (model.identity and model.identity.is_open)
        return Counter(model if is_model else Model(name), TemplateCounter(own.tokenizer), own)
    if model.identity is None:
        return _for_unknown_model(model, given or own)
    if model.identity.template:
        return _for_open_model(model, model.identity, given or own)
    return _for_hosted_model(model, model.identity, given or own)


def _for_hosted_model(model: Model, identity: Identity, given: Resolved | None) -> Counter:
    if not identity.takes_chats:
        detail = f"{quoted(model.name)} takes a text, not a chat. Count that with /token-count."
        raise InvalidInput("not_a_chat_model", detail, "/model", model=model.name)
    check = client_check()
    if given is None and identity.family.claude_version:
        if counter_name() is None:
            raise CounterMissing
        count_texts = with_ctok(identity, settings(), check)
        return Counter(model, HostedCounter(identity, count_texts, check=check), None)
    resolved = given or resolve(find_family(registry(), identity.family).reference)
    stand_in = "" if belongs_to(registry(), resolved, identity.family) else resolved.reference
    count_texts = with_tokenizer(resolved.tokenizer)
    return Counter(model, HostedCounter(identity, count_texts, stand_in, check), resolved)


def _for_open_model(model: Model, identity: Identity, given: Resolved | None) -> Counter:
    published = identity.template
    assert published is not None
    resolved = given or resolve(find_open_model(registry(), identity).reference)
    tokenizer = resolved.tokenizer
    template = "".join(tokenizer.vocabulary.chat_templates.values())
    has_ids = belongs_to(registry(), resolved, identity.family) or (
        published.has_own_added_tokens and tokenizer.size in identity.family.sizes
    )
    if not (has_ids and published.is_related(template)):
        counter = TemplateCounter.of_stand_in(tokenizer, resolved.reference, model.name)
    elif given and published.is_same(template):
        counter = TemplateCounter(tokenizer)
    else:
        counter = TemplateCounter.of_relative(tokenizer, resolved.reference)
    return Counter(model, counter, resolved)


def _for_unknown_model(model: Model, given: Resolved | None) -> Counter:
    if given is None:
        raise _unknown_model(model.name)
    if not model.name:
        return Counter(Model(given.reference), TemplateCounter(given.tokenizer), given)
    counter = TemplateCounter.of_stand_in(given.tokenizer, given.reference, model.name)
    return Counter(model, counter, given)


def _stored_as(model: Model) -> Resolved | None:
    """Return the stored vocabulary that has this name and a chat template, if there is one."""
    # A hosted model's name is not worth a query to the database.
    is_likely = model.identity is None or model.identity.template is not None
    if model.name and (is_likely or model.name in registry().catalog.snapshot().references):
        with suppress(NotFound):
            resolved = resolve(model.name)
            return resolved if _has_template(resolved) else None
    return None


def _has_template(resolved: Resolved) -> bool:
    return bool(resolved.tokenizer.vocabulary.chat_templates)


def _unknown_model(name: str) -> InvalidInput:
    if not name:
        detail = "Name the model, as `model`. A request in Gemini's format does not name its own."
        return InvalidInput("model_required", detail, "/model")
    return InvalidInput(
        "unknown_model",
        f"tokenry does not know how {quoted(name)} counts. Send the name that its maker uses, such "
        "as gpt-4o. Or import the model with its template (`tokenry import NAME OWNER/REPOSITORY`) "
        "and send NAME. For a deployment or a fine-tune, use `tokenry models put NAME --like`.",
        "/model",
        model=name[:256],
    )
