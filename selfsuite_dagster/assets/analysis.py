"""The assets that turn scores into statistics, diagnostics, tables and figures."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from selfsuite_dagster.analysis.comparisons import differences, groups_of, statistics
from selfsuite_dagster.analysis.design import design_of
from selfsuite_dagster.analysis.judging import calibration_outcome, judging
from selfsuite_dagster.analysis.notices import notices
from selfsuite_dagster.analysis.searches import predictions, search, selections
from selfsuite_dagster.assets import analysis_views as views
from selfsuite_dagster.assets.step import Inputs, Place, Step
from selfsuite_dagster.experiment.experiment import Experiment
from selfsuite_dagster.records.analysis import Design, Metric, Outcomes, PairedDifferences, Statistics
from selfsuite_dagster.records.diagnostics import ArmInWorld, Diagnostics, Summary
from selfsuite_dagster.records.labels import Regime
from selfsuite_dagster.records.scores import Scores
from selfsuite_dagster.records.suite import Calibration, Suite
from selfsuite_dagster.storage.receipt import Partition

_MEASURES = ("design", "notices", "statistics", "pairing", "comparisons", "judging", "searches")
MEASURING = (*(f"analysis/{name}.py" for name in _MEASURES), "records/scores.py", "records/analysis.py")
PRESENTING = (*(f"analysis/{name}.py" for name in ("table", "tables", "plots", "figures")), "records/text.py")


def analysis_steps(
    experiment: Experiment, scores: Mapping[str, Step[Scores]], regimes: Mapping[str, Regime]
) -> list[Step[Any]]:
    analysis = _Analysis(experiment, scores, regimes)
    paired = analysis.paired_differences()
    by_world, found = analysis.paired_statistics(paired), analysis.diagnostics()
    return [paired, by_world, found, analysis.summary(paired, by_world, found)]


@dataclass(frozen=True)
class _Analysis:
    experiment: Experiment
    scores: Mapping[str, Step[Scores]]
    regimes: Mapping[str, Regime]

    def paired_differences(self) -> Step[PairedDifferences]:
        async def body(inputs: Inputs) -> PairedDifferences:
            design = self._design(inputs)
            outcomes = tuple(
                _outcomes(arm, about.metric, partition, scores)
                for arm, about in design.arms.items()
                for partition, scores in inputs.read_all(self.scores[arm]).items()
            )
            found = tuple(differences(design, outcomes))
            return PairedDifferences(outcomes=outcomes, differences=found, notices=tuple(notices(design, outcomes)))

        return self._step(
            key="paired_differences",
            description="Each arm against its baseline on the same tasks of one repeat, with those gained and lost.",
            grain="repeat",
            output=PairedDifferences,
            body=body,
            parents=tuple(self.scores.values()),
            show=views.show_differences,
        )

    def paired_statistics(self, paired: Step[PairedDifferences]) -> Step[Statistics]:
        async def body(inputs: Inputs) -> Statistics:
            design, outcomes = self._design(inputs), _finished(inputs, paired)
            found = statistics(design, outcomes, {inputs.world_name: [inputs.world_name]})
            return found.model_copy(update={"notices": tuple(notices(design, outcomes))})

        return self._step(
            key="paired_statistics",
            description="One world's means and paired t tests, with the repeat as the unit.",
            grain="world",
            output=Statistics,
            body=body,
            parents=(paired,),
            show=views.show_statistics,
        )

    def diagnostics(self) -> Step[Diagnostics]:
        suites = {arm: _suite_steps(step) for arm, step in self.scores.items()}
        all_suites = {step.key: step for steps in suites.values() for step in steps}

        async def body(inputs: Inputs) -> Diagnostics:
            design = self._design(inputs)
            scored = {arm: inputs.read_all(self.scores[arm]) for arm in design.arms}
            finished = {arm: parts for arm, parts in scored.items() if len(parts) == self.experiment.repeats}
            outcomes = [_outcomes(arm, "reward", *part) for arm, parts in finished.items() for part in parts.items()]
            found = [
                _diagnose(inputs, design, arm, list(parts.values()), suites[arm]) for arm, parts in finished.items()
            ]
            calibrations = tuple(
                calibration_outcome(key, inputs.world_name, value)
                for key, step in all_suites.items()
                if step.output is Calibration
                for value in inputs.read_all(step).values()
            )
            return _joined([*found, Diagnostics(calibrations=calibrations, notices=tuple(notices(design, outcomes)))])

        return self._step(
            key="diagnostics",
            description="Judges, retries and searches against ground truth: error rates, headroom and regret.",
            grain="world",
            output=Diagnostics,
            body=body,
            parents=(*self.scores.values(), *all_suites.values()),
            show=views.show_diagnostics,
        )

    def summary(
        self, paired: Step[PairedDifferences], by_world: Step[Statistics], found: Step[Diagnostics]
    ) -> Step[Summary]:
        async def body(inputs: Inputs) -> Summary:
            from selfsuite_dagster.analysis.figures import figures

            design, outcomes = self._design(inputs), _finished(inputs, paired)
            pooled = statistics(design, outcomes, groups_of(design))
            summary = Summary(
                design=design,
                means=pooled.means,
                comparisons=pooled.comparisons,
                notices=tuple(notices(design, outcomes)),
                world_means=tuple(mean for world in inputs.read_all(by_world).values() for mean in world.means),
                diagnostics=_joined(inputs.read_all(found).values()),
            )
            return summary.model_copy(update={"plots": tuple(figures(summary))})

        return self._step(
            key="summary",
            description="The worlds pooled by group and overall, with verdicts, and the papers' tables and figures.",
            grain="experiment",
            output=Summary,
            body=body,
            parents=(paired, by_world, found),
            code=(*MEASURING, *PRESENTING),
            show=views.show_summary,
            files=views.summary_files,
        )

    def _step(self, code: tuple[str, ...] = MEASURING, **fields: Any) -> Step[Any]:
        worlds = tuple(self.experiment.worlds)
        return Step(group="analysis", table=True, worlds=worlds, settings=self._settings, code=code, **fields)

    def _settings(self, place: Place) -> dict[str, object]:
        repeats = {"repeats": self.experiment.repeats} if place.partition.repeat is None else {}
        return self._design(place).model_dump(mode="json") | repeats

    def _design(self, place: Place) -> Design:
        names = [place.partition.world] if place.partition.world else self.experiment.worlds
        return design_of(self.experiment, self.regimes, {name: place.worlds.world(name) for name in names})


def _outcomes(arm: str, metric: Metric, partition: Partition, scores: Scores) -> Outcomes:
    values = {task.task: getattr(task.submitted, metric) for task in scores.tasks}
    known = {task: float(value) for task, value in values.items() if value is not None}
    return Outcomes(arm=arm, world=str(partition.world), repeat=str(partition.repeat), values=known)


def _finished(inputs: Inputs, paired: Step[PairedDifferences]) -> list[Outcomes]:
    """The outcomes of each arm in the worlds where it finished every repeat."""
    outcomes = [part for each in inputs.read_all(paired).values() for part in each.outcomes]
    repeats = Counter((part.arm, part.world) for part in outcomes)
    return [part for part in outcomes if repeats[part.arm, part.world] == inputs.experiment.repeats]


def _suite_steps(scores: Step[Scores]) -> list[Step[Any]]:
    """The suite that the scored deployment reads, if it reads one."""
    return [step for deployed in scores.parents for step in deployed.parents if step.output in (Suite, Calibration)]


def _diagnose(inputs: Inputs, design: Design, arm: str, repeats: list[Scores], suites: list[Step[Any]]) -> Diagnostics:
    where = ArmInWorld(arm=arm, regime=design.arms[arm].regime, world=inputs.world_name)
    if design.arms[arm].metric == "reward":
        return Diagnostics(
            searches=(search(where, repeats),),
            selections=tuple(selections(where, repeats)),
            predictions=tuple(predictions(where, repeats)),
        )
    tasks = [task for scores in repeats for task in scores.tasks]
    return Diagnostics(judging=(judging(where, tasks, list(_suites(inputs, suites))),))


def _suites(inputs: Inputs, steps: Iterable[Step[Any]]) -> Iterator[Suite]:
    for step in steps:
        yield from (each.suite if isinstance(each, Calibration) else each for each in inputs.read_all(step).values())


def _joined(parts: Iterable[Diagnostics]) -> Diagnostics:
    fields = [dict(part) for part in parts]
    return Diagnostics(**{name: [row for each in fields for row in each[name]] for name in Diagnostics.model_fields})
