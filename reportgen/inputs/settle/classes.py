"""Settling the list of classes, and matching score columns to them by name."""

from collections import Counter
from dataclasses import dataclass

from reportgen import limits
from reportgen.errors import ReportError, suggestion
from reportgen.inputs.detect.roles import Roles, ScoreField, show, show_all
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.cells import too_many_classes
from reportgen.inputs.table.labels import OBVIOUS, Vocabulary, label_key, match_keys, natural_order, written
from reportgen.options import ReadingOptions
from reportgen.wording import listing, quote

_OPPOSITES = OBVIOUS | {no: yes for yes, no in OBVIOUS.items()} | {"-1": "1", "true": "false", "false": "true"}


@dataclass(frozen=True)
class Classes:
    keys: list[str]
    vocabulary: Vocabulary
    of_truth: dict[str, int]  # by spelling
    of_predicted: dict[str, int]
    of_columns: list[int]  # the class of each named score column
    rows: list[int]  # in the truth
    notes: list[str]

    @property
    def labels(self) -> list[str]:
        return [self.vocabulary.shown[key] for key in self.keys]

    def index(self, spelling: str, option: str) -> int:
        key = self.vocabulary.find(spelling)
        if key is None:
            hint = suggestion(spelling, self.labels, "classes")
            raise ReportError(f"There is no class {quote(spelling)} (given to {option}). {hint}")
        return self.keys.index(key)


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
    return word.upper() if label.isupper() else word.capitalize() if label.istitle() else word


def settle_classes(survey: Survey, roles: Roles, multilabel: bool, source: str, options: ReadingOptions) -> Classes:
    vocabulary, notes = Vocabulary({}), []
    score_names = roles.score.names if roles.score else ()
    listed = vocabulary.add(Counter(options.classes))
    if _truth_is_index(survey, roles):
        by_name = vocabulary.add(Counter(score_names))
        of_truth = {spelling: by_name[score_names[int(label_key(spelling))]] for spelling in survey.truth}
        notes.append(f"{show(roles.truth.columns[0])} is read as an index into the class columns, from 0.")
    else:
        of_truth = vocabulary.add(survey.truth + Counter(roles.truth.names))
    in_truth = set(vocabulary.shown)
    of_predicted = vocabulary.add(survey.predicted + Counter(roles.predicted.names if roles.predicted else ()))
    if options.classes and (extra := [label for key, label in vocabulary.shown.items() if key not in listed.values()]):
        raise ReportError(f"{source} has the class {quote(extra[0])}, which --classes does not list. Add it.")
    respelt = {
        f"{quote(written(spelling))} as {quote(vocabulary.shown[key])}"
        for spelling, key in of_predicted.items()
        if key in in_truth and written(spelling) != vocabulary.shown[key]
    }
    if respelt:
        notes.append(f"Read the predicted {listing(sorted(respelt), 3)}.")
    labelled = list(vocabulary.shown)
    of_names = vocabulary.add(Counter(score_names))
    if roles.score and score_names:
        _check_columns(roles.score, [of_names[name] for name in score_names], labelled, vocabulary, source)
    if len(vocabulary.shown) > limits.CLASSES:
        raise too_many_classes(source)
    if len(vocabulary.shown) == 1 and not multilabel:
        vocabulary.add(Counter([_opposite(*vocabulary.shown.values())]))
    if not vocabulary.shown:
        raise ReportError(f"{source}: no row has any label in {show(roles.truth.columns[0])} or in the predictions.")

    given_order = options.classes or (roles.truth.names if multilabel else ())
    order = {label_key(name): rank for rank, name in enumerate(given_order)}
    keys = sorted(vocabulary.shown, key=lambda key: (order.get(key, len(order)), natural_order(key)))
    index = {key: place for place, key in enumerate(keys)}
    rows = [0] * len(keys)
    for spelling, times in survey.truth.items():
        rows[index[of_truth[spelling]]] += times
    return Classes(
        keys,
        vocabulary,
        {spelling: index[key] for spelling, key in of_truth.items()},
        {spelling: index[key] for spelling, key in of_predicted.items()},
        [index[of_names[name]] for name in score_names],
        rows,
        notes,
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
