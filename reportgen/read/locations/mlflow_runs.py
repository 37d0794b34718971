"""MLflow's runs and their files, through its own client."""

import os
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from reportgen.addresses import location_of, shown
from reportgen.errors import ReportError, needs_extra, suggestion
from reportgen.read.locations.stores import Listing, Store, explaining, reason_of
from reportgen.wording import printable, quote

_PAGE = 1_000  # runs in one request
_SAY_WHERE = "Set MLFLOW_TRACKING_URI to the server or store that holds it."
# What MLflow imports to reach a run's files, and the packages that hold it.
_STORE_CLIENTS = {
    "boto3": "boto3",
    "botocore": "boto3",
    "google": "google-cloud-storage",
    "azure": "azure-storage-blob azure-identity",
}


@dataclass(frozen=True)
class Run:
    id: str
    name: str  # no other run of the experiment has it
    parameters: dict[str, str]
    address: str | None  # of the file, if the run logged it


def _client() -> Any:
    if "mlflow" not in sys.modules:
        os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
    try:
        import mlflow
    except ImportError:
        raise needs_extra("Reading from MLflow", "mlflow-skinny", "mlflow") from None
    store = mlflow.get_tracking_uri()
    # The client would make an empty store there, and then find nothing in it.
    place = Path(store.removeprefix("sqlite:///").partition("?")[0]) if store.startswith("sqlite:///") else None
    if store.startswith("file:///"):
        place = Path(location_of(store))
    if place and not place.exists():
        raise ReportError(f"There is no MLflow store {printable(place.name)}. {_SAY_WHERE}")
    return mlflow.MlflowClient()


class RunFiles(Store):
    """The files that one run logged."""

    def __init__(self, address: str, client: Any = None) -> None:
        self.address = address
        self.run_id, _, self.path = address[len("runs:") :].strip("/").partition("/")
        if not self.path:
            raise ReportError(f"{self.title} names no file. Write runs:/RUN/PATH, with the run's id.")
        with self.asking():
            self.client = client or _client()

    def model_name(self) -> str | None:
        """Every run's file has the same name."""
        with self.asking():
            return printable(self.client.get_run(self.run_id).info.run_name or self.run_id)

    def entry(self, path: str) -> Any:
        """None if the run logged no such file or folder."""
        folder = path.rpartition("/")[0] or None
        return next((each for each in self.client.list_artifacts(self.run_id, folder) if each.path == path), None)

    def _beneath(self, folder: str | None) -> Listing:
        listing: Listing = {}
        for each in self.client.list_artifacts(self.run_id, folder):
            listing |= self._beneath(each.path) if each.is_dir else {each.path: each.file_size}
        return listing

    def listing(self, path: str) -> Listing:
        if not path:
            return self._beneath(None)
        if (entry := self.entry(path)) is None:
            return {}
        return self._beneath(path) if entry.is_dir else {path: entry.file_size}

    def download(self, targets: Mapping[str, Path]) -> None:
        for path, target in targets.items():
            with TemporaryDirectory(dir=target.parent) as folder:
                Path(self.client.download_artifacts(self.run_id, path, folder)).rename(target)

    def address_of(self, path: str) -> str:
        return f"runs:/{self.run_id}/{path}"

    def missing(self) -> ReportError:
        logged = list(self._beneath(None))
        hint = suggestion(self.path, logged, "files that it logged") if logged else "It logged no file."
        return ReportError(f"The run {printable(self.run_id)} has no file {quote(self.path)}. {hint}")

    def explain(self, error: Exception) -> ReportError:
        return _explained(error, self.title)


def _explained(error: Exception, title: str) -> ReportError:
    code = getattr(error, "error_code", None)
    if code == "RESOURCE_DOES_NOT_EXIST":
        return ReportError(f"MLflow knows no run for {title}. Check the run's id. {_SAY_WHERE}")
    if code in ("PERMISSION_DENIED", "UNAUTHENTICATED", "CUSTOMER_UNAUTHORIZED"):
        return ReportError(f"Cannot read {title}: MLflow denied access. Check the credentials.")
    lacking = (error.name or "").partition(".")[0] if isinstance(error, ImportError) else None
    if lacking in _STORE_CLIENTS:
        return ReportError(
            f"Cannot read {title}: MLflow needs a client for the store that holds the run's files. "
            f"Run pip install {_STORE_CLIENTS[lacking]}."
        )
    if "MLFLOW_ALLOW_FILE_STORE" in str(error):
        return ReportError(
            f"Cannot read {title}: MLflow opens a folder of runs only with MLFLOW_ALLOW_FILE_STORE=true."
        )
    if type(error).__name__ == "UnsupportedModelRegistryStoreURIException" or isinstance(error, ImportError):
        return ReportError(
            f"Cannot read {title}: this kind of MLflow store needs more than its light client. Run pip install mlflow."
        )
    reason = reason_of(error, os.environ.get("MLFLOW_TRACKING_URI", ""))
    return ReportError(f"Cannot read {title} from MLflow: {reason}. Check MLFLOW_TRACKING_URI and the connection.")


def _experiment_id(client: Any, name: str) -> str:
    if experiment := client.get_experiment_by_name(name):
        return str(experiment.experiment_id)
    known = {each.experiment_id: each.name for each in client.search_experiments()}
    if name not in known:
        hint = suggestion(name, known.values(), "experiments") if known else _SAY_WHERE
        raise ReportError(f"MLflow has no experiment {quote(name)}. {hint}")
    return name


def _every_run(client: Any, experiment_id: str) -> Iterator[Any]:
    token = None
    while True:
        page = client.search_runs([experiment_id], max_results=_PAGE, page_token=token)
        yield from page
        if not (token := page.token):
            return


def runs_of(address: str, artifact: str) -> list[Run]:
    """The runs of mlflow:EXPERIMENT that are not deleted, oldest first. The experiment is a name or an id."""
    path = str(PurePosixPath(artifact)).strip("/")
    with explaining(partial(_explained, title=printable(shown(address)))):
        client = _client()
        # A run that starts between two pages moves the others, so one may come twice.
        found = {run.info.run_id: run for run in _every_run(client, _experiment_id(client, address[len("mlflow:") :]))}
        times = Counter(run.info.run_name for run in found.values())
        runs = []
        for run_id, run in sorted(found.items(), key=lambda item: (item[1].info.start_time or 0, item[0])):
            name, files = run.info.run_name, RunFiles(f"runs:/{run_id}/{path}", client)
            unique = name if name and times[name] == 1 else f"{name or 'run'}-{run_id[:8]}"
            runs.append(Run(run_id, unique, dict(run.data.params), files.address if files.entry(path) else None))
    return runs
