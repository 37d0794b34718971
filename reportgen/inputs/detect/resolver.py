"""The one place where claims are weighed. STEPS is the whole order of precedence."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from reportgen.inputs.detect import label_pairs
from reportgen.inputs.detect.claims import Claim, Context, Preference, Role, Rule
from reportgen.inputs.detect.rules import rows
from reportgen.inputs.detect.rules.given import GIVEN, with_score_classes
from reportgen.inputs.detect.rules.predicted import PLAIN_PREDICTED_RULES, PREDICTED_PREFERENCES, WEAK_PREDICTED_RULES
from reportgen.inputs.detect.rules.scores import SCORE_PREFERENCES, SCORE_RULES
from reportgen.inputs.detect.rules.truth import TRUTH_RULES


@dataclass(frozen=True)
class Step:
    """The first of the rules that has any claim is heard. Preferences then narrow its claims, in turn."""

    role: Role
    rules: Sequence[Rule]
    preferences: Sequence[Preference] = ()
    upholds_all: bool = False  # many columns may have this role, so their claims are no rivals


STEPS = (
    Step("fold", [rows.named_fold]),
    Step("id", [rows.shared_id, rows.named_id]),
    Step("stacking", [rows.model_column], upholds_all=True),
    Step("stacking", [rows.named_split], upholds_all=True),
    Step("truth", TRUTH_RULES),
    Step("predicted", PLAIN_PREDICTED_RULES, PREDICTED_PREFERENCES),
    Step("score", SCORE_RULES, SCORE_PREFERENCES),
    Step("predicted", WEAK_PREDICTED_RULES),
    Step("stacking", [rows.split_of_any_name], upholds_all=True),
)


@dataclass(frozen=True)
class Question:
    """A role that the user must settle: there are rival claims, a doubtful one, or none."""

    role: Role
    claims: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class Resolution:
    context: Context  # with the claims that were upheld
    question: Question | None = None  # the first role that stayed open
    truth_may_be_prediction: bool = False  # see determined.py


def with_options(context: Context) -> Context:
    return context.upholding(*(claim for rule in GIVEN for claim in rule(context)))


def resolve(context: Context) -> Resolution:
    """Decide each role that the context leaves open."""
    for step in STEPS:
        if step.role == "score":
            context = _with_given_classes(context)
        if context.is_decided(step.role) and not step.upholds_all:
            continue
        found = _heard(step, context)
        if not step.upholds_all and (len(found) > 1 or any(claim.doubt for claim in found)):
            return Resolution(context, Question(step.role, tuple(found)))
        if step.role == "truth" and not found:
            return Resolution(context, Question("truth"))
        if found:
            context = context.upholding(*found)
    score = context.holder("score")
    if context.holder("predicted") is None and (score is None or score.shape == "top"):
        return Resolution(context, Question("predicted"))
    return Resolution(context)


def _heard(step: Step, context: Context) -> list[Claim]:
    found = next(filter(None, (list(rule(context)) for rule in step.rules)), [])
    if step.upholds_all:
        return found
    for is_preferred in (*step.preferences, _is_outside_objects):
        if len(found) > 1 and not found[0].doubt:
            found = [claim for claim in found if is_preferred(context, claim)] or found
    if len(found) > 1 and all(_say_the_same(context, found[0], other) for other in found[1:]):
        return found[:1]
    return found


def _is_outside_objects(context: Context, claim: Claim) -> bool:
    """Objects often hold features or metadata, so their fields yield to a column of the row itself."""
    return claim.column.name not in context.sample.source_of(claim.column).nested


def _say_the_same(context: Context, first: Claim, second: Claim) -> bool:
    if len(first.columns) > 1 or (first.shape, first.classes) != (second.shape, second.classes):
        return False
    return first.column == second.column or label_pairs.are_equal(context.sample, first.column, second.column)


def _with_given_classes(context: Context) -> Context:
    score = context.holder("score")
    if score is None or not score.given or score.shape == "top":
        return context
    upheld = (with_score_classes(context, claim) if claim is score else claim for claim in context.upheld)
    return replace(context, upheld=tuple(upheld))
