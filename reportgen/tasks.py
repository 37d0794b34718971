"""The kinds of prediction, and which metrics play which part in each. Those that a report lacks are passed over."""

from dataclasses import dataclass
from typing import Literal, get_args

Task = Literal["binary", "multiclass", "multilabel", "regression", "graded"]
EVERY_TASK: tuple[Task, ...] = get_args(Task)
WITH_CLASSES: tuple[Task, ...] = ("binary", "multiclass", "multilabel")
Names = tuple[str, ...]


@dataclass(frozen=True)
class Traits:
    headline: Names
    # Testing every metric would find a regression in noise, so these few decide against a baseline.
    deciding: Names
    of_groups: Names  # compared group by group with a baseline's
    on_leaderboards: Names
    of_classes: Names = ()  # compared class by class with a baseline's
    # Where a row is more than right or wrong about a class:
    mean_of_rows: str | None = None  # it tests a group against the rest, and a period for drift
    ranks_by: tuple[str, str] | None = None  # a batch's default, and why
    skills: Names = ()  # a model works if it beats the trivial one in any of these
    guessing: str = "guessing"  # what the trivial model does


def _of_marks(name: str) -> Traits:
    only = (name,)
    return Traits(only, only, only, only, mean_of_rows=name, ranks_by=(name, "each row has only a mark"))


TRAITS: dict[Task, Traits] = {
    "binary": Traits(
        headline=(
            *("cost", "recall", "precision", "deployed_precision", "f1", "balanced_accuracy"),
            *("average_precision", "roc_auc", "brier"),
        ),
        deciding=("cost", "f1", "balanced_accuracy", "average_precision", "roc_auc", "log_loss"),
        of_groups=("recall", "fpr", "precision", "deployed_precision", "cost", "roc_auc"),
        on_leaderboards=(
            "cost",
            "recall",
            "precision",
            "deployed_precision",
            "f1",
            "roc_auc",
            "average_precision",
            "accuracy",
        ),
        of_classes=("recall",),
    ),
    "multiclass": Traits(
        headline=("balanced_accuracy", "f1_macro", "mcc", "average_precision_macro", "roc_auc_macro", "log_loss"),
        deciding=("f1_macro", "balanced_accuracy", "accuracy", "roc_auc_macro", "log_loss"),
        of_groups=("accuracy", "f1_macro", "roc_auc_macro"),
        on_leaderboards=("f1_macro", "balanced_accuracy", "roc_auc_macro", "accuracy", "log_loss"),
        of_classes=("recall", "roc_auc"),
    ),
    "multilabel": Traits(
        headline=("f1_macro", "f1_micro", "recall_macro", "average_precision_macro", "roc_auc_macro", "hamming_loss"),
        deciding=("f1_macro", "f1_micro", "average_precision_macro", "roc_auc_macro", "log_loss_macro"),
        of_groups=("f1_micro", "f1_macro", "roc_auc_macro"),
        on_leaderboards=("f1_macro", "f1_micro", "average_precision_macro", "roc_auc_macro", "hamming_loss"),
        of_classes=("f1", "roc_auc"),
    ),
    "regression": Traits(
        headline=("mae", "rmse", "median_absolute_error", "bias", "r2", "spearman"),
        deciding=("mae", "rmse"),
        of_groups=("mae", "rmse"),
        on_leaderboards=("mae", "rmse", "bias", "r2", "spearman"),
        mean_of_rows="mae",
        ranks_by=("mae", "it is a plain mean over the rows, which a few cannot sway much"),
        # A model of the mean may lose to the median in absolute error, and one of the median to the mean in squared.
        skills=("r2", "d2"),
        guessing="a constant",
    ),
    "graded": _of_marks("mean_grade"),
}
# A near miss is no failure, so neither accuracy nor any one class's recall decides.
_ORDERED = Traits(
    headline=("quadratic_kappa", "mae", "within_one", "bias", "spearman", "accuracy"),
    deciding=("quadratic_kappa", "mae"),
    of_groups=("quadratic_kappa", "mae"),
    on_leaderboards=("quadratic_kappa", "mae", "within_one", "bias", "spearman"),
    mean_of_rows="mae",
    ranks_by=("quadratic_kappa", "it rewards agreement beyond chance, and counts a far miss as worse than a near one"),
    skills=("quadratic_kappa", "spearman"),
)


def traits_of(task: Task, is_ordered: bool, pass_or_fail: bool) -> Traits:
    if pass_or_fail:
        return _of_marks("accuracy")
    return _ORDERED if is_ordered else TRAITS[task]
