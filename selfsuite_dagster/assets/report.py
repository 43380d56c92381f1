"""The report asset. It gathers whatever has a current result."""

from collections.abc import Iterator, Mapping
from typing import Any

from selfsuite_dagster.analysis.report.blobs import Blobs, asset_blobs, index_blob, run_blobs
from selfsuite_dagster.analysis.report.settings import shown_settings
from selfsuite_dagster.assets.analysis import PRESENTING
from selfsuite_dagster.assets.keys import deployment_key, scores_key
from selfsuite_dagster.assets.step import Inputs, Step
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.records.candidate import Campaign
from selfsuite_dagster.records.diagnostics import JudgeFidelity, Report
from selfsuite_dagster.records.errors import SelfsuiteError
from selfsuite_dagster.records.judge import EvolvedJudge, JudgeControls
from selfsuite_dagster.records.memory import Lessons, Playbook
from selfsuite_dagster.records.suite import Calibration
from selfsuite_dagster.storage.receipt import Partition

Steps = Mapping[str, Step[Any]]
_BROWSED = (Calibration, Lessons, Playbook, EvolvedJudge, Campaign)
_MEASURED = (EvolvedJudge, JudgeControls)
_PAGE = tuple(f"analysis/report/{name}" for name in ("page.html", "style.css", "dom.js", "parts.js", "views.js"))


def report(experiment: Experiment, steps: Steps) -> Step[Report]:
    per_arm = [steps[key] for arm in experiment.arms for key in (deployment_key(arm), scores_key(arm))]
    tables = [steps[key] for key in ("paired_differences", "summary", "costs", "boundary_audit")]

    async def body(inputs: Inputs) -> Report:
        from selfsuite_dagster.analysis.report.page import Contents, render

        summary, costs, audit = (inputs.read_all(step).get(Partition()) for step in tables[1:])
        if summary is None:
            raise SelfsuiteError("The report needs a current summary.")
        blobs = index_blob(summary.design, inputs.read_all(tables[0])) | _details(inputs, steps)
        return render(experiment, Contents(summary, costs, audit, list(_fidelity(inputs, steps)), blobs))

    return Step(
        key="report",
        group="analysis",
        description="One HTML file that works offline: from each arm's verdict down to each judge's on one attempt.",
        grain="experiment",
        output=Report,
        body=body,
        parents=(*tables, *per_arm, *_of_worlds(steps, (*_BROWSED, *_MEASURED))),
        settings=lambda place: shown_settings(experiment),
        code=("analysis/report", "analysis/spending.py", *_PAGE, *PRESENTING),
        table=True,
        show=lambda made: {"size (MB)": round(len(made.html) / 1e6, 2)},
        files=lambda made: {"report.html": made.html, **made.files},
    )


def _of_worlds(steps: Steps, outputs: tuple[type, ...]) -> list[Step[Any]]:
    return [step for step in steps.values() if step.grain == "world" and step.output in outputs]


def _details(inputs: Inputs, steps: Steps) -> Blobs:
    blobs: Blobs = {}
    for arm in inputs.experiment.arms:
        scores = inputs.read_all(steps[scores_key(arm)])
        for partition, deployed in inputs.read_all(steps[deployment_key(arm)]).items():
            blobs |= run_blobs(arm, partition, deployed, scores.get(partition))
    for step in _of_worlds(steps, _BROWSED):
        blobs |= asset_blobs(step.key, inputs.read_all(step).items())
    return blobs


def _fidelity(inputs: Inputs, steps: Steps) -> Iterator[JudgeFidelity]:
    for step in _of_worlds(steps, _MEASURED):
        for partition, value in inputs.read_all(step).items():
            yield from (
                JudgeFidelity(**dict(row), asset=step.key, world=str(partition.world)) for row in value.fidelity
            )
