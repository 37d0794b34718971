"""What a report concludes, and what it states about the model and about its own making."""

from typing import Any, Literal

from pydantic import Field

from reportgen.options import Severity
from reportgen.report.records.figures import Record


class Finding(Record):
    code: str
    severity: Severity
    title: str
    message: str
    advice: str
    acknowledged: bool = False


class Gate(Record):
    label: str
    passed: bool
    value: float | None = None
    detail: str


class Verdict(Record):
    level: Literal["sound", "caution", "unsound"]
    headline: str = Field(description="The first line: a failed gate, else the comparison, else the judgement.")
    summary: str
    judgement: str | None = Field(
        default=None, description="What the data says of the model, if that is not the headline."
    )


class InputFile(Record):
    role: Literal["predictions", "truth", "baseline", "reference"]
    name: str
    size: int | None = None
    sha256: str | None = None
    address: str | None = Field(default=None, description="If it came from a store: without credentials or query.")
    commit: str | None = Field(default=None, description="If it was read from git.")


class Provenance(Record):
    created: str
    inputs: list[InputFile]
    options: dict[str, Any]
    versions: dict[str, str]
    seed: int
    commit: str | None = Field(default=None, description="The commit that the working folder was at.")
    dirty: bool | None = Field(default=None, description="Whether tracked files differed from that commit.")


class OpenIssue(Record):
    issue: str
    owner: str | None = None
    date: str | None = None


class ModelCard(Record):
    name: str | None = None
    version: str | None = None
    owner: str | None = None
    intended_use: str | None = None
    evaluation_data: str | None = None
    training_time: str | None = None
    prediction_time: str | None = None
    limitations: list[str] = []
    logo: str | None = Field(default=None, pattern=r"^data:image/(png|jpeg|svg\+xml);base64,[\w+/=]+$")
    sign_off: list[str] = []
    outcome_definition: str | None = None
    data_period: str | None = None
    conclusion: str | None = Field(default=None, description="The owner's statement. No figure bears it out.")
    conditions: list[str] = []
    open_issues: list[OpenIssue] = []
