"""The list of classes, with score columns matched by name. --class-name changes only how they are shown."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from reportgen import limits
from reportgen.errors import ReportError, suggestion
from reportgen.options import ReadingOptions, split_class_name
from reportgen.read.roles import Roles, ScoreField
from reportgen.read.survey.scales import values_of
from reportgen.read.survey.survey import Survey
from reportgen.read.table.cells import too_many_classes
from reportgen.read.table.labels import OBVIOUS, Vocabulary, label_key, match_keys, natural_order, tidy, written
from reportgen.read.table.names import show, show_all
from reportgen.report.report import ReportData
from reportgen.wording import listing, quote, typed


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
    return roles, options.having(classes=renaming.in_original(options.classes, source))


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

    classes = [result.having(label=current(result.label)) for result in stored.classes]
    return stored.having(classes=classes, positive=stored.positive and current(stored.positive))


_OPPOSITES = OBVIOUS | {no: yes for yes, no in OBVIOUS.items()} | {"-1": "1", "true": "false", "false": "true"}


@dataclass(frozen=True)
class Classes:
    keys: list[str]
    vocabulary: Vocabulary
    of_truth: dict[str, int]  # by spelling
    of_predicted: dict[str, int]
    of_columns: list[int]  # the class of each named score column
    rows: list[int]  # in the truth
    new_names: dict[str, str]  # by key
    notes: list[str]

    @property
    def labels(self) -> list[str]:
        return [self.new_names.get(key, self.vocabulary.shown[key]) for key in self.keys]

    def index(self, spelling: str, option: str) -> int:
        """A class by the name that the report shows, or else by the file's."""
        key = self._renamed_to(spelling) or self.vocabulary.find(spelling)
        if key is None:
            hint = suggestion(spelling, self.labels, "classes")
            raise ReportError(f"There is no class {quote(spelling)} (given to {option}). {hint}")
        return self.keys.index(key)

    def _renamed_to(self, spelling: str) -> str | None:
        keys = {label_key(name): key for key, name in self.new_names.items()}
        wanted = label_key(spelling)
        if wanted in self.vocabulary.shown:
            return keys.get(wanted)
        return keys.get(match_keys([wanted], keys).get(wanted, wanted))


def declared_classes(roles: Roles, options: ReadingOptions) -> tuple[str, ...]:
    """Those that --classes or the score columns name."""
    return (*options.classes, *(roles.score.names if roles.score else ()))


def _truth_is_index(survey: Survey, roles: Roles) -> bool:
    if not (roles.layout.truth_may_be_index and roles.score and roles.score.form == "columns"):
        return False
    truth, names = set(map(label_key, survey.truth)), roles.score.names
    return len(match_keys(truth, map(label_key, names))) < len(truth) and truth <= set(map(str, range(len(names))))


def _opposite(label: str) -> str:
    word = _OPPOSITES.get(label.casefold())
    if word is None:
        return f"not {label}"
    if label.isupper():
        return word.upper()
    return word.capitalize() if label.istitle() else word


def _add_truth(vocabulary: Vocabulary, survey: Survey, roles: Roles) -> tuple[dict[str, str], list[str]]:
    """The class of each true spelling, and any note on it."""
    if roles.score is None or not _truth_is_index(survey, roles):
        return vocabulary.add(survey.truth + Counter(roles.truth.names)), []
    names = roles.score.names
    by_name = vocabulary.add(Counter(names))
    of_truth = {spelling: by_name[names[int(label_key(spelling))]] for spelling in survey.truth}
    return of_truth, [f"{show(roles.truth.columns[0])} is read as an index into the class columns, from 0."]


def _add_predicted(vocabulary: Vocabulary, survey: Survey, roles: Roles) -> tuple[dict[str, str], list[str]]:
    """The class of each predicted spelling, and a note on those that the truth spells otherwise."""
    known = dict(vocabulary.shown)
    of_predicted = vocabulary.add(survey.predicted + Counter(roles.predicted.names if roles.predicted else ()))
    respelt = {
        f"{quote(written(spelling))} as {quote(known[key])}"
        for spelling, key in of_predicted.items()
        if key in known and written(spelling) != known[key]
    }
    return of_predicted, [f"Read the predicted {listing(sorted(respelt), 3)}."] if respelt else []


def _add_scored(vocabulary: Vocabulary, score: ScoreField | None, source: str) -> list[str]:
    """The class of each named score column."""
    if score is None or not score.names:
        return []
    labelled = list(vocabulary.shown)
    of_names = vocabulary.add(Counter(score.names))
    scored = [of_names[name] for name in score.names]
    _check_columns(score, scored, labelled, vocabulary, source)
    return scored


def _check_all_listed(vocabulary: Vocabulary, listed: set[str], source: str) -> None:
    for key, label in vocabulary.shown.items():
        if listed and key not in listed:
            raise ReportError(f"{source} has the class {quote(label)}, which --classes does not list. Add it.")


def _in_order(keys: Iterable[str], given_order: tuple[str, ...]) -> list[str]:
    ranks = {label_key(name): rank for rank, name in enumerate(given_order)}
    return sorted(keys, key=lambda key: (ranks.get(key, len(ranks)), natural_order(key)))


def classes_of(survey: Survey, roles: Roles, multilabel: bool, source: str, options: ReadingOptions) -> Classes:
    vocabulary = Vocabulary({})
    listed = vocabulary.add(Counter(options.classes))
    of_truth, on_truth = _add_truth(vocabulary, survey, roles)
    of_predicted, on_predicted = _add_predicted(vocabulary, survey, roles)
    _check_all_listed(vocabulary, set(listed.values()), source)
    scored = _add_scored(vocabulary, roles.score, source)
    if len(vocabulary.shown) > limits.CLASSES:
        raise too_many_classes(source)
    if not vocabulary.shown and not roles.has_truth:
        vocabulary.add(Counter([options.positive or "1"]))
    if len(vocabulary.shown) == 1 and not multilabel:
        vocabulary.add(Counter([_opposite(*vocabulary.shown.values())]))
    if not vocabulary.shown:
        raise ReportError(f"{source}: no row has any label in {show(roles.truth.columns[0])} or in the predictions.")

    keys = _in_order(vocabulary.shown, options.classes or (roles.truth.names if multilabel else ()))
    if options.ordered and values_of(keys):
        keys.sort(key=float)  # --classes may give the order of a score vector
    index = {key: place for place, key in enumerate(keys)}
    rows = [0] * len(keys)
    for spelling, times in survey.truth.items():
        rows[index[of_truth[spelling]]] += times
    return Classes(
        keys=keys,
        vocabulary=vocabulary,
        of_truth={spelling: index[key] for spelling, key in of_truth.items()},
        of_predicted={spelling: index[key] for spelling, key in of_predicted.items()},
        of_columns=[index[key] for key in scored],
        rows=rows,
        new_names=renaming_of(options).names_by_key(vocabulary, source),
        notes=on_truth + on_predicted,
    )


def _check_columns(
    score: ScoreField, scored: list[str], labelled: list[str], vocabulary: Vocabulary, source: str
) -> None:
    if twice := [key for key, times in Counter(scored).items() if times > 1]:
        raise ReportError(
            f"{source} has two score columns for the class {quote(vocabulary.shown[twice[0]])}. "
            "Name each class's column with --score CLASS=COL."
        )
    if len(scored) == 1:
        if scored[0] not in labelled and len(labelled) > 1:
            hint = suggestion(score.names[0], (vocabulary.shown[key] for key in labelled), "classes")
            raise ReportError(f"There is no class {quote(score.names[0])} (given to --score). {hint}")
        return
    unscored = [vocabulary.shown[key] for key in sorted(set(labelled) - set(scored), key=natural_order)]
    if unscored and score.form == "vector":
        example = ",".join(sorted((vocabulary.shown[key] for key in labelled), key=natural_order)[:12])
        raise ReportError(
            f"{source}: {show_all(score.columns)} holds {len(scored)} scores per row, but not which class each is "
            f"for, and {quote(unscored[0])} is no position in it. Name them in order with --classes, such as "
            f"--classes {quote(example)}."
        )
    if unscored:
        raise ReportError(
            f"{source} has no score column for {listing(map(quote, unscored))}; it has {show_all(score.columns)}. "
            "Name every class's column with --score CLASS=COL, or go without scores with --score none."
        )
