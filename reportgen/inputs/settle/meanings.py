"""Finding the Screen that suits a table: it is surveyed as if it were the usual kind, and again if it is not."""

from dataclasses import dataclass, replace
from functools import partial

from reportgen.inputs.detect.roles import Roles
from reportgen.inputs.settle import abstentions, logits
from reportgen.inputs.settle.abstentions import Abstentions, Resemblance
from reportgen.inputs.settle.classes import declared_classes
from reportgen.inputs.settle.reader import PartReader, TableReader
from reportgen.inputs.settle.renaming import renaming_of
from reportgen.inputs.settle.screening import IGNORED, Screen
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.labels import MISSING_WORDS, are_names, label_key, tidy
from reportgen.options import ReadingOptions


def _answers(reader: TableReader, options: ReadingOptions) -> frozenset[str]:
    """The predicted spellings that are classes. Finding them first keeps free text out of the survey's memory."""
    labels = set(declared_classes(reader.roles, options)).union(*reader.each_part(PartReader.true_labels))
    no_labels = {""} if are_names(labels) else {"", *MISSING_WORDS}
    classes = [label for label in labels if tidy(label).casefold() not in no_labels]
    classes += renaming_of(options).spellings
    found = reader.each_part(partial(PartReader.answers_like, classes=Resemblance(classes)))
    return abstentions.spellings_of_classes(set().union(*found), classes)


def _abstentions(reader: TableReader, options: ReadingOptions) -> Abstentions | None:
    if not options.abstain:
        return None
    predicted = reader.roles.predicted
    if predicted and predicted.form != "single":
        raise abstentions.for_multilabel(reader.name)
    answers = _answers(reader, options) if predicted and abstentions.UNKNOWN in options.abstain else None
    return abstentions.abstentions_of(options, predicted is not None, answers)


def _ignored_is_a_class(survey: Survey, labels: list[str]) -> bool:
    keys = set(map(label_key, labels))
    ends_a_scale = "100" in keys and "99" not in keys
    return survey.predicts_ignored or IGNORED in keys or ends_a_scale or len(keys) < 2


def _with_missing_labels(screen: Screen, survey: Survey, roles: Roles, options: ReadingOptions) -> Screen:
    labels = [*survey.truth, *survey.predicted, *declared_classes(roles, options)]
    new_names = {label_key(name) for _, name in options.class_names()}
    has_names = are_names(label for label in labels if label_key(label) not in new_names)
    # A model that always answers NA leaves no row to show that the classes are names.
    if survey.met_missing_words and (has_names or (survey.met_true_names and not survey.rows)):
        screen = replace(screen, words_are_missing=False)
    if survey.ignored and _ignored_is_a_class(survey, labels):
        screen = replace(screen, drops_ignored=False)
    return screen


def _with_original_labels(screen: Screen, survey: Survey, source: str, options: ReadingOptions) -> Screen:
    renaming = renaming_of(options)
    return replace(
        screen,
        true_originals=renaming.originals(survey.truth, source),
        predicted_originals=renaming.originals(survey.predicted, source),
    )


def _link(survey: Survey, roles: Roles, options: ReadingOptions) -> logits.Link | None:
    if roles.score is None or not logits.are_logits(roles.score, survey.scores.within_0_and_1, options):
        return None
    classes_compete = len(roles.score.names) > 1 and not survey.not_one_label
    return "softmax" if classes_compete else "logistic"


@dataclass(frozen=True)
class Surveyed:
    survey: Survey
    screen: Screen
    notes: list[str]


def survey_table(reader: TableReader, options: ReadingOptions) -> Surveyed:
    roles = reader.roles
    usual = Screen(abstentions=_abstentions(reader, options))
    survey = reader.survey(usual)
    of_rows = _with_missing_labels(usual, survey, roles, options)
    if of_rows != usual:
        survey = reader.survey(of_rows)
    link = _link(survey, roles, options)
    notes = logits.notes(roles.score, link, survey.scores.range, options) if roles.score else []
    screen = _with_original_labels(replace(of_rows, logits=link), survey, reader.name, options)
    if screen != of_rows:
        survey = reader.survey(screen)
    if survey.ignored:
        notes.append(
            f"The true label {IGNORED} is PyTorch's mark for a row to ignore. If it is a class, give --classes."
        )
    return Surveyed(survey, screen, notes)
