"""How `select` and `train` hand over their result: as text or JSON, as files, and in MLflow."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deap_fs.cli.assessing import Fitted
from deap_fs.cli.deploying import log_saved_model
from deap_fs.cli.output import cautions, how_to_open, print_json, printable
from deap_fs.cli.status import echo
from deap_fs.cli.writing import Outputs, deployable, reduced, save_model, write_csv

if TYPE_CHECKING:
    from deap_fs.tracking.mlflow.logger import MLflowLogger

#: For each file: its key in JSON, the ending of its default name, and what it holds.
_FILES = {
    "table": (".selected.csv", "the reduced table"),
    "model": (".model", "the model for `deap-fs predict`"),
    "predictions": (".predictions.csv", "the predictions"),
}


class Delivery:
    """It checks the names of the files when it is made, which is before the work."""

    def __init__(self, file: Path | None, given: dict[str, Any], named: dict[str, Path | None]) -> None:
        """`named` has the "table" and the "model" if they are to be written; None is the default name."""
        if given.get("predictions"):
            named = named | {"predictions": given["predictions"]}
        self._given = given
        self._kinds = list(named)
        self._outputs = None
        if file:
            endings = {_FILES[kind][0]: path for kind, path in named.items()}
            self._outputs = Outputs(file, endings, given["force"], given["report"])
        #: The files that have been written, by their keys.
        self.written: dict[str, Path] = {}

    def deliver(
        self,
        fitted: Fitted,
        log: "MLflowLogger | None",
        summary: Sequence[str],
        facts: dict[str, Any],
        metrics: dict[str, float] | None = None,
    ) -> None:
        """`summary`, `facts` and `metrics` are the command's own text, keys of JSON, and metrics."""
        from deap_fs.studies.core.study import STORED

        as_json = self._given["as_json"]
        metrics = fitted.assessment.headline() | (metrics or {})
        del metrics["search_score"]  # the run and the JSON have that of the final search
        if not as_json:
            echo(printable(*summary, *cautions(fitted.caution)))
        if log:
            log.log_metrics(metrics)
            log.log_artifact(STORED, fitted.assessment.to_json())  # for `deap-fs report`

        saved = None
        try:
            saved = self._write(fitted)
        finally:  # a file that cannot be written must not cost the result
            uri = _log_model(log, fitted, saved)
            if as_json:
                places = {"model": None, "predictions": None, "run_id": log and log.run_id, "model_uri": uri}
                places |= {kind: str(path) for kind, path in self.written.items()}
                print_json(metrics | _shared_facts(fitted) | facts | places)
        if log and log.run_id and not as_json:
            if uri:
                echo(printable(f"The MLflow model is {uri}"))
            echo(how_to_open(log))

    def _write(self, fitted: Fitted) -> tuple[Any, dict[str, Any]] | None:
        """Returns the model as it was saved and its notes, if it was saved."""
        if self._outputs is None:
            return None
        dataset = fitted.reading.dataset
        saved = None
        for kind, path in zip(self._kinds, self._outputs.claim(), strict=True):
            if kind == "table":
                write_csv(path, reduced(dataset, fitted.assessment.facts["selected"]))
            elif kind == "model":
                saved = save_model(path, fitted.model, dataset, fitted.assessment.positive)
            else:
                self._write_predictions(path, fitted)
            self.written[kind] = path
        parts = [f"{_FILES[kind][1]} to {path}" for kind, path in self.written.items()]
        if parts:
            if len(parts) > 1:
                parts[-1] = f"and {parts[-1]}"
            note = f"Wrote {', '.join(parts)}."
            if "table" in self.written and fitted.assessment.facts["bands"]:
                note += " The table has only the bands, but the model needs whole spectra."
            echo(printable(note), err=self._given["as_json"])
        return saved

    def _write_predictions(self, path: Path, fitted: Fitted) -> None:
        from deap_fs.cli.prediction_file import places_in_file, prediction_columns

        assert fitted.file is not None
        dataset = fitted.reading.assessed
        places = places_in_file(fitted.file, dataset, self._given)
        test = fitted.test.rows if fitted.test else None
        write_csv(path, prediction_columns(fitted.assessment, dataset, places, test))


def _log_model(
    log: "MLflowLogger | None", fitted: Fitted, saved: tuple[Any, dict[str, Any]] | None
) -> str | None:
    """Its URI. A model that was not written to a file is logged in the same form."""
    if log is None:
        return None
    model, notes = saved or deployable(fitted.model, fitted.reading.dataset, fitted.assessment.positive)
    return log_saved_model(log, model, notes)


def _shared_facts(fitted: Fitted) -> dict[str, Any]:
    assessment = fitted.assessment
    dataset = fitted.reading.dataset
    return {
        "selected": assessment.facts["selected"],
        "n_rows": len(dataset.X),
        "n_features": dataset.X.shape[1],
        "task": dataset.task,
        "scoring": assessment.scoring,
        "validation": assessment.validation,
        "caution": fitted.caution,
        "interval": assessment.interval,
        "pooled": assessment.pooled,
        "positive": assessment.positive,
        "n_test_rows": len(fitted.test.rows.X) if fitted.test else None,
        "test_score": assessment.test_score,
        "test_interval": assessment.test_interval,
        "test_cautions": assessment.test_cautions,
        "figures": assessment.figures.to_dict("records"),
    }
