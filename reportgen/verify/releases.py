"""What each earlier release wrote, as far as verifying its reports needs to know."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from typing import Any

from pydantic import BaseModel

from reportgen.inputs.detect.layouts import GENERIC
from reportgen.inputs.table.names import name_key, name_keys
from reportgen.options import NO_COLUMN
from reportgen.report.records import Gate, Reading, ReportData, Verdict

# Each turns today's wording into that of the releases so far.
_VERDICT_REWORDINGS = (
    (r"(?<= rows) and misses [^ ]+(?=, with )", ""),
    (r" By recall, it is weakest on ", " It is weakest on "),
)
_GATE_REWORDINGS = (
    (r"under 0\.0001\b|-?\b\d(?:\.\d+)?e-\d+\b", "0"),  # they printed every tiny figure with its exponent
    (r"(?s)^The .* is (\S+)\.$", r"Measured \1."),
    (r"(?s)^(.*\.) Measured the .* in each group\.$", r"\1"),
)


@dataclass(frozen=True)
class Release:
    version: str
    unchanged_methods: frozenset[str] | None = None  # those that still give the same limits; None if all do
    unlike_today: frozenset[str] = frozenset()  # metrics whose honest margins could be far narrower than today's
    partly_paired: frozenset[str] = frozenset()  # metrics for which it left out some paired differences
    weighs_size: bool = True  # whether it softened what is too small to matter, and led with gates and the baseline
    settings: dict[str, Any] = field(default_factory=dict)  # under which today's defaults read and count as it did
    limits: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def inventory(self) -> dict[str, frozenset[str]]:
        """Its "options", "metrics" and "findings", and each record's fields by the record's name."""
        listed = resources.files("reportgen.verify").joinpath("inventories", f"{self.version}.json")
        return {name: _words(words) for name, words in json.loads(listed.read_bytes()).items()}

    def _fields(self, record: BaseModel) -> frozenset[str]:
        return self.inventory["ReportData" if isinstance(record, ReportData) else type(record).__name__]

    def as_written(self, value: Any) -> Any:
        """A record as plain data, with only the fields that this release had."""
        if isinstance(value, BaseModel):
            fields = self._fields(value)
            return {name: self.as_written(item) for name, item in value if name in fields}
        if isinstance(value, dict):
            return {key: self.as_written(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.as_written(item) for item in value]
        return value

    def later_content(self, value: Any, place: str = "") -> Iterator[str]:
        """Where a field that this release lacked holds something. Such a field would bear on the findings."""
        if isinstance(value, BaseModel):
            for name, declared in type(value).model_fields.items():
                item = getattr(value, name)
                if name in self._fields(value):
                    yield from self.later_content(item, f"{place}{name}/")
                elif item != declared.get_default(call_default_factory=True):
                    yield f"{place}{name}"
        elif isinstance(value, dict | list):
            for item in value.values() if isinstance(value, dict) else value:
                yield from self.later_content(item, place)

    def worded_summary(self, verdict: Verdict) -> str:
        return _reworded(verdict.summary, _VERDICT_REWORDINGS)

    def worded_gate(self, gate: Gate) -> dict[str, Any]:
        return self.as_written(gate) | {"detail": _reworded(gate.detail, _GATE_REWORDINGS)}

    def settings_for(self, reading: Reading, recorded: dict[str, Any]) -> dict[str, Any]:
        settings = recorded | self.settings
        if isinstance(recorded.get("limits"), dict):
            settings["limits"] = recorded["limits"] | self.limits
        # A later release may recognise a column that this one passed over.
        roles = reading.columns
        if reading.score_range is None and not recorded.get("top_score"):
            settings["score"] = recorded.get("score") or NO_COLUMN
        confidence = roles.get("predicted class's probability", "").strip("'")
        if name_key(confidence) in name_keys(GENERIC.top_score) and not recorded.get("score"):
            settings["top_score"] = confidence
        for role in ("predicted", "fold"):
            if role not in roles:
                settings[role] = recorded.get(role) or NO_COLUMN
        return settings


def _reworded(sentence: str, rewordings: Iterable[tuple[str, str]]) -> str:
    for pattern, replacement in rewordings:
        sentence = re.sub(pattern, replacement, sentence)
    return sentence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


RELEASES = (
    Release(
        version="0.1.0",
        unchanged_methods=_words(
            "wilson wilson-jaccard delong-newcombe binwise-normal simultaneous-wilson "
            "tango-mcnemar paired-delong paired-t"
        ),
        unlike_today=_words(
            "log_loss brier brier_skill calibration_slope calibration_intercept ks partial_auc "
            "prevalence selection_rate"
        ),
        partly_paired=_words("average_precision partial_auc"),
        weighs_size=False,
        settings={"logits": False, "pool": True},
        limits={"gap_group": 0, "ordered_gaps": True},
    ),
    Release(version="0.2.0", limits={"ordered_gaps": True}),
)


def release_of(report: ReportData) -> Release | None:
    """The earlier release that wrote it. Naming one is not enough: a later report is held to today's standard."""
    for release in RELEASES:
        is_named = report.provenance.versions.get("reportgen") == release.version
        if is_named and report.provenance.options.keys() <= release.inventory["options"]:
            return release
    return None
