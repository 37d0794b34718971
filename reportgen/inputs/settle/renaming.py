"""--class-name. Classes are settled under the labels of the file, and only shown under their new names."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from reportgen.errors import ReportError, suggestion
from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.table.labels import Vocabulary, label_key, tidy
from reportgen.options import ReadingOptions, split_class_name
from reportgen.report.records import ReportData
from reportgen.wording import quote, typed


@dataclass(frozen=True)
class Renaming:
    pairs: tuple[tuple[str, str], ...]  # each label, and its new name

    @property
    def spellings(self) -> list[str]:
        return [spelling for pair in self.pairs for spelling in pair]

    def originals(self, spellings: Iterable[str], source: str) -> dict[str, str]:
        """For the spellings of one column that are a new name already, the label that it replaces."""
        if not self.pairs:
            return {}
        keys = {spelling: label_key(spelling) for spelling in spellings}
        renamed = {label_key(label) for label, _ in self.pairs}
        labels = {label_key(name): label for label, name in self.pairs if label_key(name) not in renamed}
        found = {spelling: labels[key] for spelling, key in keys.items() if key in labels}
        present = set(keys.values())
        for name, label in found.items():
            if label_key(label) in present:
                raise _collision(label, tidy(name), source)
        return found

    def in_original(self, spellings: tuple[str, ...], source: str) -> tuple[str, ...]:
        originals = self.originals(spellings, source)
        return tuple(originals.get(spelling, spelling) for spelling in spellings)

    def names_by_key(self, vocabulary: Vocabulary, source: str) -> dict[str, str]:
        names = {}
        for label, name in self.pairs:
            key = vocabulary.find(label)
            if key is None:
                hint = suggestion(label, vocabulary.shown.values(), "classes")
                raise ReportError(f"There is no class {quote(label)} (given to --class-name). {hint}")
            names[key] = name
        for label, name in self.pairs:
            if label_key(name) in vocabulary.shown and label_key(name) not in names:
                raise _collision(label, name, source)
        return names


def _collision(label: str, name: str, source: str) -> ReportError:
    return ReportError(
        f"{source} has a class {quote(name)} already, so {typed('--class-name', f'{label}={name}')} would merge "
        "two classes. Choose another name."
    )


def renaming_of(options: ReadingOptions) -> Renaming:
    pairs = list(dict.fromkeys((tidy(label), tidy(name)) for label, name in options.class_names()))
    names: dict[str, str] = {}
    labels: dict[str, str] = {}
    for label, name in pairs:
        if (other_name := names.setdefault(label_key(label), name)) != name:
            raise ReportError(
                f"--class-name calls {quote(label)} both {quote(other_name)} and {quote(name)}. Keep one."
            )
        if label_key(other := labels.setdefault(label_key(name), label)) != label_key(label):
            raise ReportError(
                f"--class-name calls both {quote(other)} and {quote(label)} {quote(name)}, which would merge two "
                "classes. Give each its own name."
            )
    return Renaming(tuple(pairs))


def with_original_labels(roles: Roles, options: ReadingOptions, source: str) -> tuple[Roles, ReadingOptions]:
    """Columns and --classes may call a class by its new name."""
    renaming = renaming_of(options)
    if not renaming.pairs:
        return roles, options
    truth, predicted, score = roles.truth, roles.predicted, roles.score
    roles = replace(
        roles,
        truth=replace(truth, names=renaming.in_original(truth.names, source)),
        predicted=predicted and replace(predicted, names=renaming.in_original(predicted.names, source)),
        score=score and replace(score, names=renaming.in_original(score.names, source)),
    )
    return roles, options.model_copy(update={"classes": renaming.in_original(options.classes, source)})


def with_current_names(stored: ReportData, options: ReadingOptions) -> ReportData:
    """An earlier report that serves as a baseline, with its classes called as they are now."""
    earlier = map(split_class_name, stored.provenance.options.get("class_name", ()))
    labels = {label_key(name): label for label, name in earlier}
    names = {label_key(label): name for label, name in renaming_of(options).pairs}
    if not names:
        return stored

    def current(shown: str) -> str:
        label = labels.get(label_key(shown), shown)
        return names.get(label_key(label), shown)

    classes = [result.model_copy(update={"label": current(result.label)}) for result in stored.classes]
    return stored.model_copy(update={"classes": classes, "positive": stored.positive and current(stored.positive)})
