"""What gives an arm its verdicts and its feedback: the suite, JET's evolved judge, or nothing."""

from collections.abc import Sequence

from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.deployment import JudgedAttempt, SuiteRevision, TaskRun
from selfsuite_dagster.records.memory import Lesson
from selfsuite_dagster.records.suite import Suite
from selfsuite_dagster.records.verdict import Brief, Verdict
from selfsuite_dagster.suite.architect import revise_suite
from selfsuite_dagster.suite.brief import brief_guidance, grounded_brief
from selfsuite_dagster.suite.disputes import disputes
from selfsuite_dagster.suite.feedback import distil_feedback, mention_of_judges
from selfsuite_dagster.suite.judging import judge_attempt


class Evaluator:
    def __init__(self, setup: Setup) -> None:
        self._setup, self._arm = setup, setup.arm
        self.revisions: list[SuiteRevision] = []

    @property
    def _suite(self) -> Suite:
        assert self._setup.suite is not None
        return self.revisions[-1].suite if self.revisions else self._setup.suite

    async def briefing(self, opening: str, model: Model) -> str:
        if not self._arm.briefing:
            return ""
        return brief_guidance(await grounded_brief(self._suite, opening, self._setup.materials, model.at(attempt=0)))

    async def judge(
        self, attempt: Attempt, earlier: Sequence[JudgedAttempt], lessons: Sequence[Lesson], last: bool, model: Model
    ) -> Verdict | None:
        """`last` says that no attempt can follow this one."""
        arm = self._arm
        decides_nothing = last and not (earlier or self._setup.learns or arm.revise_every)
        if arm.judged_by is None or (arm.thrifty and decides_nothing):
            return None
        if arm.thrifty and (twin := next((made for made in earlier if _look_alike(made.attempt, attempt)), None)):
            return twin.verdict
        if arm.judged_by == "evolved":
            assert self._setup.evolved is not None
            return await self._setup.evolved(attempt)
        score_counts = arm.selector == "keep_best" and bool(earlier)
        return await judge_attempt(
            self._suite,
            attempt,
            self._setup.materials,
            model.at(attempt=len(earlier)),
            brief=(arm.thrifty and _brief_for(attempt.request, earlier)) or arm.brief,
            lessons=lessons,
            stop_at_veto=arm.thrifty and last and not (score_counts or arm.revise_every),
        )

    async def feedback(self, made: Sequence[JudgedAttempt], model: Model) -> str:
        """What the next attempt is told about the latest, if the gate failed it."""
        attempt, verdict = made[-1].attempt, made[-1].verdict
        if self._setup.replayed or not (self._arm.gate_judges and verdict and any(verdict.findings)):
            return ""
        evolved, repair = self._arm.judged_by == "evolved", " ".join(verdict.findings)
        if evolved and not mention_of_judges(repair, verdict):
            return repair
        style = "" if evolved else self._suite.retry.feedback
        return await distil_feedback(attempt, verdict, style, self._setup.materials, model.at(attempt=len(made)))

    async def revise(self, runs: Sequence[TaskRun], model: Model) -> None:
        """Windowed co-evolution: when a window has just closed with disputes in it, the architect revises."""
        window = self._arm.revise_every
        if window and len(runs) % window == 0 and (disputed := disputes(runs[-window:])):
            suite = await revise_suite(self._suite, disputed, self._setup.materials, model)
            self.revisions.append(SuiteRevision(after_tasks=len(runs), suite=suite))


def _look_alike(first: Attempt, second: Attempt) -> bool:
    return (first.request, first.read_back, first.transcript()) == (
        second.request,
        second.read_back,
        second.transcript(),
    )


def _brief_for(request: str, earlier: Sequence[JudgedAttempt]) -> Brief | None:
    briefs = (made.verdict.brief for made in earlier if made.verdict and made.attempt.request == request)
    return next((brief for brief in briefs if brief and not brief.unreadable), None)
