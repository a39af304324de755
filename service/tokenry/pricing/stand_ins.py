"""Says how far off a vocabulary is that the caller names in place of a model's own."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from math import log

from tokenry.errors import InvalidInput, Notice
from tokenry.models.families import Family
from tokenry.models.resolving import Model
from tokenry.pricing.flores import ENGLISH, built_in_premiums, measurements
from tokenry.pricing.languages import language_name, match_language

_MOST_COMPARED = 3


def stated_family_warning(model: Model, family: Family) -> Notice:
    truth = f"It counts with {model.family.name}." if model.family else "Its counts may differ."
    detail = f"{model.name} is taken to count with {family.name}, as you asked. {truth}"
    return Notice("assumed_family", detail)


def stand_in_warning(
    vocabulary: str, stand_in: Family | None, model: Model, premiums: Mapping[str, float]
) -> Notice:
    """`stand_in` is the vocabulary's family. `premiums` are the answer's, the reference first."""
    name, family = model.name, model.family
    if family and family.source:
        detail = f"{name} counts with {family.title}, which {vocabulary} is not."
    else:
        detail = (
            f"{vocabulary} is not known to be the vocabulary of {name}, whose counts may differ."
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
