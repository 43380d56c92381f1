"""Runs a frozen judge on trajectories, and names the judges that need no labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pydantic import JsonValue, ValidationError

from selfsuite_dagster.evolution.constants import with_constants
from selfsuite_dagster.evolution.sandbox.play import Player, asking, in_batches, play, sparing_the_rest
from selfsuite_dagster.evolution.sandbox.process import Program, ProgramFailed
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Template
from selfsuite_dagster.records.base import Record, digest
from selfsuite_dagster.records.candidate import Judgement, Trajectory
from selfsuite_dagster.records.judge import FrozenJudge
from selfsuite_dagster.records.sources import code_digest
from selfsuite_dagster.worlds.programs import Episode, InvalidAction, ProgramWorld
from selfsuite_dagster.worlds.protocol import World

_ASK = Template(__file__, "judge.ask")
CRASHED = "the judge crashed"
# To the sandbox, judging is an episode of one step. This is appended to the judge's code.
_DRIVER = """

def act(trajectory, memory):
    evidence = extract(trajectory)
    assessment = {assessment}
    result = {result}
    texts = {{name: str(result.get(name) or "")[:1000] for name in ("failure", "reason", "repair")}}
    flags = {{"passed": bool(result.get("passed")), "crashed": result.get("unreadable") is True}}
    return {{"score": result["score"], **flags, **texts}}
"""
_EXTRACT_ONLY = _DRIVER.format(assessment="{}", result='{"score": 0}')


class Case(NamedTuple):
    task: str
    trajectory: Trajectory


class Judgements(Record):
    judgements: tuple[Judgement, ...] = ()
    error: str | None = None


@dataclass(frozen=True)
class Judge:
    frozen: FrozenJudge
    seed: str
    """The code of ours that it is, or grew from."""
    asks: bool = True

    @property
    def may_ask(self) -> bool:
        return self.asks and self.frozen.without != "assess"

    def identity(self, model: Model) -> str:
        """A hash of all that its judgements depend on."""
        asked = self.may_ask and asking("judge", model)
        return digest(self.frozen, asked, code_digest("evolution/judges.py"), code_digest("evolution/sandbox"))

    async def judge_all(self, cases: Sequence[Case], model: Model, *, strict: bool = False) -> Judgements:
        """Journalled. If `strict`, a crash on any case is an error and not a score of 0."""

        async def make(model: Model) -> Judgements:
            judge = self._run if strict else self.judge_batch
            try:
                if strict and self.may_ask:  # Or the other batches would be paid for while one crashes.
                    await in_batches(cases, lambda batch: self._play(_EXTRACT_ONLY, batch, model))
                return Judgements(judgements=tuple(await in_batches(cases, lambda batch: judge(batch, model))))
            except ProgramFailed as failure:
                return Judgements(error=str(failure))

        key = ["judgements", self.identity(model), digest([list(case) for case in cases]), strict]
        return await model.remember(key, Judgements, make)

    async def judge_batch(self, cases: Sequence[Case], model: Model) -> list[Judgement]:
        return await sparing_the_rest(cases, lambda batch: self._run(batch, model), _crash)

    async def _run(self, cases: Sequence[Case], model: Model) -> list[Judgement]:
        driver = _DRIVER.format(
            assessment="{}" if self.frozen.without == "assess" else "assess(evidence)",
            result='{"score": 0, **assessment}' if self.frozen.without == "adjust" else "adjust(evidence, assessment)",
        )
        return [self._calibrated(judgement) for judgement in await self._play(driver, cases, model)]

    async def _play(self, driver: str, cases: Sequence[Case], model: Model) -> list[Judgement]:
        readings = [(case.task, _Reading(case.trajectory)) for case in cases]
        players = [Player(reading, model.at(task=task), _ASK, int(self.may_ask)) for task, reading in readings]
        await play(Program(self.frozen.code + driver, self.seed + driver), players)
        return [reading.judgement for _, reading in readings]

    def _calibrated(self, judgement: Judgement) -> Judgement:
        if judgement.crashed or not self.frozen.calibration:
            return judgement
        import numpy as np

        scores, rewards = zip(*self.frozen.calibration, strict=True)
        return judgement.model_copy(update={"score": float(np.interp(judgement.score, scores, rewards))})


class _Reading(Episode):
    judgement: Judgement

    def __init__(self, trajectory: Trajectory) -> None:
        self.observation, self.done = trajectory, False

    def step(self, action: JsonValue) -> None:
        try:
            self.judgement, self.done = Judgement.model_validate(action), True
        except ValidationError:
            raise InvalidAction(f"The score must be a number from 0 to 1. It returned {action!r:.200}") from None

    def end_state(self) -> JsonValue:
        return None


def _crash(case: Case, failure: ProgramFailed) -> Judgement:
    reason = str(failure)[:1000]
    return Judgement(score=0, passed=False, failure=CRASHED, reason=reason, repair="", crashed=True)


def seed_judge(model_call: bool = True) -> Judge:
    code = _read("seed_judge.py")
    return Judge(FrozenJudge(code=code, without=None if model_call else "assess"), code)


def grown_from_seed(frozen: FrozenJudge) -> Judge:
    return Judge(frozen, seed_judge().seed)


def rubric_judge(world: World) -> Judge:
    code = _read("rubric_judge.py")
    if isinstance(world, ProgramWorld):
        code = with_constants(code, {"RUBRIC": world.kit().rubric})
    return Judge(FrozenJudge(code=code), code)


def written_judge(world: World) -> Judge | None:
    code = world.kit().written_judge if isinstance(world, ProgramWorld) else None
    return Judge(FrozenJudge(code=code), code, asks=False) if code else None


def _read(name: str) -> str:
    return (Path(__file__).parent / "seeds" / name).read_text(encoding="utf-8")
