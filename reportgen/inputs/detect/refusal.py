"""One refusal that settles everything: the candidates for each open role, and a whole command."""

from collections.abc import Iterator, Sequence

from reportgen.errors import EndsInCommand, NoTruth, ReportError
from reportgen.inputs.detect.candidates import MOST_CANDIDATES, candidates
from reportgen.inputs.detect.claims import Claim, Context
from reportgen.inputs.detect.resolver import Question, Resolution
from reportgen.inputs.detect.roles import show_all
from reportgen.inputs.detect.spelling import choice_of, command, flags_of
from reportgen.inputs.detect.suggestions import Read, Suggestion, likeliest, suggestions
from reportgen.inputs.detect.words import meaning_of
from reportgen.wording import listing, quote, typed

_HOLDS = {"truth": "The true labels", "predicted": "The predicted labels", "score": "The scores"}
_FLAGS_SHOWN = 3
_MOST_MODELS = 50
_WHY_NEEDED = {
    "where": "It stacks several models or splits, so pick one with --where.",
    "positive": "Nothing shows whose the score is, so name that class with --positive.",
    "class_name": "One column says yes and no, and the other 1 and 0, so match them with --class-name.",
    "drop_missing": "Some rows have no prediction, which --drop-missing leaves out and counts.",
}


def _flags(claim: Claim) -> str:
    flags = list(flags_of(choice_of(claim)))
    return " ".join(flags if len(flags) <= _FLAGS_SHOWN else [*flags[:_FLAGS_SHOWN], "…"])


def _candidates_of_roles(claims: Sequence[Claim]) -> Iterator[str]:
    for role, subject in _HOLDS.items():
        if found := [claim for claim in claims if claim.role == role]:
            columns = listing((show_all(claim.columns) for claim in found), MOST_CANDIDATES, "or")
            flags = " or ".join(map(_flags, found[:MOST_CANDIDATES]))
            yield f"{subject} could be in {columns}. Say {'which' if len(found) > 1 else 'so'} with {flags}."


def _opening(context: Context, question: Question) -> str:
    source = context.sample.source
    if question.claims:
        doubts = dict.fromkeys(claim.doubt for claim in question.claims if claim.doubt)
        return " ".join([f"{source.name} can be read in more than one way.", *doubts])
    if question.role == "predicted":
        header = source.header[:-1] if source.lacks_truth else source.header
        return (
            f"{source.name} has no column that is clearly the prediction. Its columns are "
            f"{listing(map(quote, header), 12)}. Name it with --predicted COL, --score COL, "
            "or --score CLASS=COL for each class."
        )
    truth_source = context.sample.truth_source
    source = truth_source or source
    elsewhere = "" if truth_source else ", or give --truth-file FILE if the truth is kept apart"
    if context.options.protected and not truth_source:
        elsewhere += ", or --truth none for adverse impact alone"
    sentences = (
        f"{source.name} has no column that is clearly the true label.",
        context.layout.without_truth,
        f"Its columns are {listing(map(quote, source.header), 12)}. Name it with --truth COL{elsewhere}.",
    )
    return " ".join(filter(None, sentences))


def _are_models(question: Question) -> bool:
    """Whether rival columns are named like nb_predictions and lr_predictions."""
    if question.role == "truth" or any(len(claim.columns) > 1 or claim.doubt for claim in question.claims):
        return False
    if len({claim.role for claim in question.claims}) > 1 or any(claim.shape == "top" for claim in question.claims):
        return False
    meanings = [meaning_of(claim.column.name) for claim in question.claims]
    if not all(meaning.is_score or meaning.kind in ("prediction", "answer") for meaning in meanings):
        return False
    return len({meaning.stem for meaning in meanings}) > 1


def _batch_sentence(context: Context, suggestion: Suggestion) -> Iterator[str]:
    for question, _ in suggestion.answers:
        if _are_models(question) and len(question.claims) <= _MOST_MODELS and context.sample.source.location:
            unpicked = {"predicted": None, "score": (), "top_score": None}
            options = suggestion.options.model_copy(update=unpicked)
            each = [typed("--each", claim.column.name) for claim in question.claims]
            batch = command("batch", context.sample.source, options, *each)
            yield f"If each is a model, compare them with `{batch} -o models`."
            return


class _NoTruthWithCommand(NoTruth, EndsInCommand):
    """Some column could be, though nothing points to it."""


def refusal(resolution: Resolution, read: Read | None) -> ReportError:
    """Without `read`, only the first open role's candidates are given."""
    found = _refusal(resolution, read)
    if resolution.question != Question("truth"):
        return found
    return _NoTruthWithCommand(str(found), found.file) if isinstance(found, EndsInCommand) else NoTruth(str(found))


def _refusal(resolution: Resolution, read: Read | None) -> ReportError:
    context, question = resolution.context, resolution.question
    assert question is not None
    opening, first = _opening(context, question), candidates(resolution)
    if read is None:
        return ReportError(" ".join([opening, *_candidates_of_roles(first.claims)]))
    tried = suggestions(resolution, read)
    working = [suggestion for suggestion in tried if suggestion.error is None]
    if not tried:
        return ReportError(" ".join([opening, *_candidates_of_roles(question.claims)]))
    best = likeliest(context, working or tried)
    offered = [suggestion.answers[0][1] for suggestion in working or tried]
    offered += first.claims[MOST_CANDIDATES:] if question.claims else ()
    offered += [claim for later, _ in best.answers[1:] for claim in later.claims]
    sentences = [opening, *_candidates_of_roles(offered)]
    if best.error is not None:
        return ReportError(" ".join([*sentences, f"That alone is not enough: {best.error}"]))
    sentences += [_WHY_NEEDED[name] for name in best.further]
    sentences += _batch_sentence(context, best)
    sentences.append(f"For example: {command('build', context.sample.source, best.options)}")
    return EndsInCommand(" ".join(sentences), context.sample.source.location)
