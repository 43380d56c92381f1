"""Runs an agent program on a set of tasks, and has a judge read the trajectories (JET, equation 1)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from selfsuite_dagster.evolution.abridging import shown, spread
from selfsuite_dagster.evolution.judges import CRASHED, Case, Judge
from selfsuite_dagster.evolution.sandbox.play import Player, asking, in_batches, play, sparing_the_rest
from selfsuite_dagster.evolution.sandbox.process import Program, ProgramFailed
from selfsuite_dagster.llm.errors import UnusableReply
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.records.base import Record, digest, seeded
from selfsuite_dagster.records.candidate import Judgement, Outcome, Trajectory
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.records.task import Task
from selfsuite_dagster.worlds.programs import ProgramWorld

_ASK = Template(__file__, "agent.ask")
RUN_CODE = ("evolution/runs.py", "evolution/abridging.py", "evolution/sandbox")
EPISODES_SHOWN = 6


class Sample(Record):
    index: int
    text: str
    judgement: Judgement | None


class Run(Record):
    """What is kept of a program's episodes. Whole trajectories would fill gigabytes, and can be played again."""

    outcomes: tuple[Outcome, ...] = ()
    samples: tuple[Sample, ...] = ()
    """From the worst judged to the best."""
    failures: tuple[tuple[str, int], ...] = ()
    """The judge's most common diagnoses, with their counts."""
    error: str | None = None


class Played(NamedTuple):
    outcome: Outcome
    trajectory: Trajectory


class _Seen(NamedTuple):
    outcome: Outcome
    text: str
    judgement: Judgement | None


@dataclass(frozen=True)
class Runner:
    world: ProgramWorld
    tasks: Sequence[Task]
    asks_allowed: int = 0

    async def run(
        self, code: str, judge: Judge | None, model: Model, *, strict: bool = False, needs_verdict: bool = False
    ) -> Run:
        """Journalled. If `strict`, a crash in any episode is an error and not a score of 0.

        If it `needs_verdict`, a judge that fails on every episode raises, and so is tried again on the next run.
        """

        async def make(model: Model) -> Run:
            try:
                seen = await self._see_all(code, judge, model, strict)
            except ProgramFailed as failure:
                return Run(error=str(failure))
            if needs_verdict and (first := seen[0].judgement) and all(each.outcome.judge_crashed for each in seen):
                problem = f"the judge failed on every episode, so it can guide no search: {first.reason!r}"
                calls = model.client.journal.calls(() if first.failure == CRASHED else model.calls)
                raise UnusableReply(problem, [call.key for call in calls if call.role == "judge"])
            return _summarised(code, seen)

        asked = self.asks_allowed and [self.asks_allowed, asking("agent", model)]
        setting = digest(self.world.fingerprint, self.tasks, asked, [code_digest(name) for name in RUN_CODE])
        key = ["run", setting, code, judge and judge.identity(model), strict, needs_verdict]
        return await model.remember(key, Run, make)

    async def play_seed(self, model: Model) -> list[Played]:
        return await in_batches(self.tasks, lambda tasks: self._play(self.world.kit().seed_program, tasks, model))

    async def _see_all(self, code: str, judge: Judge | None, model: Model, strict: bool) -> list[_Seen]:
        play_batch = partial(self._play if strict else self._play_each, code, model=model)
        if strict and judge and judge.may_ask:  # One crash rejects the program, so no judge is paid before all ran.
            return await in_batches(await in_batches(self.tasks, play_batch), partial(_see, judge=judge, model=model))

        async def play_and_see(tasks: Sequence[Task]) -> list[_Seen]:
            return await _see(await play_batch(tasks), judge, model)

        return await in_batches(self.tasks, play_and_see)

    async def _play_each(self, code: str, tasks: Sequence[Task], model: Model) -> list[Played]:
        return await sparing_the_rest(tasks, lambda tasks: self._play(code, tasks, model), self._crash)

    async def _play(self, code: str, tasks: Sequence[Task], model: Model) -> list[Played]:
        players = [Player(self.world.start(task), model.at(task=task.id), _ASK, self.asks_allowed) for task in tasks]
        await play(Program(code, self.world.kit().seed_program), players)
        return [
            Played(
                Outcome(task=task.id, end_state=player.episode.end_state()),
                {
                    "instruction": task.instruction,
                    "steps": player.steps,
                    "final_observation": player.episode.observation,
                },
            )
            for task, player in zip(tasks, players, strict=True)
        ]

    def _crash(self, task: Task, failure: ProgramFailed) -> Played:
        trajectory = {"instruction": task.instruction, "steps": [], "final_observation": f"It crashed. {failure}"}
        return Played(Outcome(task=task.id, end_state=None, crashed=True), trajectory)


async def _see(played: Sequence[Played], judge: Judge | None, model: Model) -> list[_Seen]:
    if judge is None:
        return [_Seen(outcome, shown(trajectory), None) for outcome, trajectory in played]
    judgements = await judge.judge_batch([Case(each.outcome.task, each.trajectory) for each in played], model)
    return [
        _Seen(_judged(outcome, judgement), shown(trajectory), judgement)
        for (outcome, trajectory), judgement in zip(played, judgements, strict=True)
    ]


def _judged(outcome: Outcome, judgement: Judgement) -> Outcome:
    if outcome.crashed:
        return outcome.model_copy(update={"judge_score": 0.0})
    return outcome.model_copy(update={"judge_score": judgement.score, "judge_crashed": judgement.crashed})


def _summarised(code: str, seen: Sequence[_Seen]) -> Run:
    shuffled = seeded(code).sample(range(len(seen)), len(seen))
    ranked = sorted(shuffled, key=lambda index: seen[index].outcome.judge_score or 0)
    judgements = [each.judgement for each in seen if each.judgement]
    failures = Counter(judgement.failure for judgement in judgements if judgement.failure and not judgement.passed)
    return Run(
        outcomes=tuple(each.outcome for each in seen),
        samples=tuple(
            Sample(index=i, text=seen[i].text, judgement=seen[i].judgement) for i in spread(ranked, EPISODES_SHOWN)
        ),
        failures=tuple(failures.most_common(10)),
    )
