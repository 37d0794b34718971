"""Finding the Screen that suits a table: it is surveyed as if it were the usual kind, and again if it is not."""

from dataclasses import replace
from functools import partial

from reportgen.inputs.settle import abstentions
from reportgen.inputs.settle.abstentions import Abstentions, Resemblance
from reportgen.inputs.settle.classes import declared_classes
from reportgen.inputs.settle.reader import PartReader, TableReader
from reportgen.inputs.settle.screening import Screen
from reportgen.inputs.settle.survey import Survey
from reportgen.inputs.table.labels import MISSING_WORDS, are_names, tidy
from reportgen.options import ReadingOptions


def _answers(reader: TableReader, options: ReadingOptions) -> frozenset[str]:
    """The predicted spellings that are classes. Finding them first keeps free text out of the survey's memory."""
    labels = set(declared_classes(reader.roles, options)).union(*reader.each_part(PartReader.true_labels))
    no_labels = {""} if are_names(labels) else {"", *MISSING_WORDS}
    classes = [label for label in labels if tidy(label).casefold() not in no_labels]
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


def survey_table(reader: TableReader, options: ReadingOptions) -> tuple[Survey, Screen]:
    screen = Screen(abstentions=_abstentions(reader, options))
    survey = reader.survey(screen)
    labels = [*survey.truth, *survey.predicted, *declared_classes(reader.roles, options)]
    if survey.met_missing_words and are_names(labels):
        screen = replace(screen, words_are_missing=False)
        survey = reader.survey(screen)
    return survey, screen
