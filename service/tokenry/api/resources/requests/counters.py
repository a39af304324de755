"""Choosing what counts a request: a provider's rule, or a stored vocabulary's chat template."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tokenry.api.http.context import client_check, registry, resolve, settings
from tokenry.chat.conversation import Conversation
from tokenry.errors import InvalidInput, NotFound, Notice
from tokenry.models.counting import (
    HostedCounter,
    stand_in_warning,
    with_ctok,
    with_tokenizer,
)
from tokenry.models.names import Identity, identify_model
from tokenry.models.open_models import TemplateCounter
from tokenry.models.providers.claude_counter import CounterMissing, counter_name
from tokenry.models.tally import RequestCount
from tokenry.registry.families import belongs_to, find_family
from tokenry.registry.names import quoted
from tokenry.registry.vocabularies.catalog import Resolved

_NOT_FOR_CHAT = ("embed", "davinci", "babbage", "-instruct")


@dataclass(frozen=True)
class Counter:
    model: str  # as the caller named it
    count: Callable[[Conversation], RequestCount]
    resolved: Resolved | None  # None for Claude, which a library counts
    is_published: bool = True  # whether `model` is a name that may have a price

    def describe(self) -> dict[str, str | None]:
        resolved = self.resolved
        return {
            "model": self.model,
            "vocabulary": resolved.reference if resolved else None,
            "digest": resolved.digest if resolved else None,
            "counter": None if resolved else counter_name(),
        }


def choose_counter(name: str, vocabulary: str | None, pointer: str) -> Counter:
    """`pointer` is where the request lies in the body."""
    model = identify_model(name)
    given = resolve(vocabulary) if vocabulary is not None else None
    if model is None or model.is_open:
        return _for_open_model(name, model, given, pointer)
    if given is None and (stored := _stored_with_template(name, is_likely=False)):
        return Counter(name, TemplateCounter(stored.tokenizer, pointer), stored, is_published=False)
    is_old = model.family.name in ("r50k_base", "p50k_base")
    if is_old or any(word in model.name for word in _NOT_FOR_CHAT):
        detail = f"{quoted(name)} takes a text, not a conversation. Count that with /token-count."
        raise InvalidInput("not_a_chat_model", detail, "/model")
    if given is None and model.family.claude_version:
        if counter_name() is None:
            raise CounterMissing
        count_texts = with_ctok(model, settings().max_claude_bytes, client_check())
        return Counter(name, HostedCounter(model, count_texts), None)
    resolved = given or find_family(registry(), model.family)
    stand_in = "" if belongs_to(registry(), resolved, model.family) else resolved.reference
    return Counter(
        name, HostedCounter(model, with_tokenizer(resolved.tokenizer), stand_in), resolved
    )


def _for_open_model(
    name: str, model: Identity | None, given: Resolved | None, pointer: str
) -> Counter:
    if given is None and (stored := _stored_with_template(name, is_likely=True)):
        return Counter(name, TemplateCounter(stored.tokenizer, pointer), stored, is_published=False)
    if model is None:
        if given is None or not given.tokenizer.vocabulary.chat_templates:
            raise _unknown_model(name)
        # The caller has chosen the template, so the count is that template's.
        return Counter(name or given.reference, TemplateCounter(given.tokenizer, pointer), given)
    resolved = given or find_family(registry(), model.family, with_template=True)
    doubt, error = None, 0.0
    if not belongs_to(registry(), resolved, model.family):
        doubt, error = stand_in_warning(model, resolved.reference), 1.0
    elif given is None:
        doubt = Notice(
            "template_unverified",
            f"{resolved.reference} has this model's ids, but models that share ids can differ in "
            "their chat template. If it is this model's own, send it as `vocabulary`.",
        )
    return Counter(name, TemplateCounter(resolved.tokenizer, pointer, doubt, error), resolved)


def _stored_with_template(reference: str, is_likely: bool) -> Resolved | None:
    """Only a likely name is worth a query to the database when this process does not know it."""
    if is_likely or reference in registry().catalog.snapshot().references:
        with suppress(NotFound):
            resolved = resolve(reference)
            return resolved if resolved.tokenizer.vocabulary.chat_templates else None
    return None


def _unknown_model(name: str) -> InvalidInput:
    if not name:
        detail = "Name the model, as `model`. A request in Gemini's format does not name its own."
        return InvalidInput("model_required", detail, "/model")
    return InvalidInput(
        "unknown_model",
        f"{quoted(name)} is neither a published model that tokenry knows, nor a stored vocabulary "
        "with a chat template. Send the name that its maker uses, such as gpt-4o, or import the "
        "model with its template (`tokenry import NAME OWNER/REPOSITORY`) and send NAME.",
        "/model",
    )
