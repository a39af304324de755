"""Which vocabulary family a model counts with, and how far off a stand-in for it is."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import log

from tokenry.errors import InvalidInput, Notice
from tokenry.models.families import FAMILIES, Family
from tokenry.models.names import identify_model
from tokenry.pricing.flores import ENGLISH, built_in_premiums, measurements
from tokenry.pricing.languages import language_name, match_language

_MOST_COMPARED = 3


def known_family(model: str) -> Family | None:
    """None unless something published says which vocabulary the model has."""
    found = identify_model(model)
    return found.family if found and not found.is_assumed else None


def require_family(model: str, field: str) -> Family:
    """`field` is the request's field in which the caller may state the family."""
    if family := known_family(model):
        return family
    if nearest := identify_model(model):
        choice = (
            f"Its maker's nearest is {nearest.family.name}: name that in `{field}` to assume it."
        )
    else:
        choice = f"If it is one of {', '.join(FAMILIES)}, name that in `{field}`."
    raise InvalidInput(
        "unknown_family",
        f"It is not known which vocabulary {model!r} counts with, and tokenry does not guess. "
        f"{choice} Or import its vocabulary, and ask for an estimate with that `vocabulary`.",
        "/model",
    )


def assumed_family_warnings(model: str, family: Family) -> Iterator[Notice]:
    known = known_family(model)
    if known != family:
        truth = f"It counts with {known.name}." if known else "Its counts may differ."
        detail = f"{model} is taken to count with {family.name}, as you asked. {truth}"
        yield Notice("assumed_family", detail)


def stand_in_warning(
    vocabulary: str, stand_in: Family | None, model: str, premiums: Mapping[str, float]
) -> Notice:
    """`stand_in` is the vocabulary's family. `premiums` are the answer's, the reference first."""
    family = known_family(model)
    if family and family.source:
        detail = f"{model} counts with {family.title}, which {vocabulary} is not."
    else:
        detail = (
            f"{vocabulary} is not known to be the vocabulary of {model}, whose counts may differ."
        )
    if family:
        gaps = " ".join(_gaps(family, stand_in, premiums))
        detail = f"{detail} {gaps}".rstrip() + " Leave `vocabulary` out to use the model's own."
    return Notice("unverified_vocabulary", detail)


def _gaps(family: Family, stand_in: Family | None, premiums: Mapping[str, float]) -> Iterator[str]:
    labels = _flores_labels(family, list(premiums))
    reference = labels.get(next(iter(premiums)))
    if stand_in:
        language = reference or ENGLISH
        own, other = (measurements()[each.name][language].tokens for each in (family, stand_in))
        yield (
            f"On FLORES-200 the model takes {own / other:.2f} times this vocabulary's tokens in "
            f"{language_name(language)}."
        )
    if reference is None:
        return
    # A stand-in that was measured too is compared on the same sentences.
    if stand_in:
        measured = built_in_premiums(stand_in.name, reference)
        theirs = {label: float(measured[label].ratio) for label in labels.values()}
    else:
        theirs = {label: premiums[language] for language, label in labels.items()}
    ours = {label: float(p.ratio) for label, p in built_in_premiums(family.name, reference).items()}
    others = [label for label in theirs if label != reference and theirs[label]]
    others.sort(key=lambda label: -abs(log(ours[label] / theirs[label])))
    if worst := others[:_MOST_COMPARED]:
        pairs = (f"{ours[n]:.2f} in {language_name(n)}, not {theirs[n]:.2f}" for n in worst)
        yield f"The model's premium on FLORES-200 is {'; '.join(pairs)}."


def _flores_labels(family: Family, languages: list[str]) -> dict[str, str]:
    labels = {}
    for language in languages:
        with suppress(InvalidInput):
            labels[language] = match_language(language, measurements()[family.name])
    return labels
