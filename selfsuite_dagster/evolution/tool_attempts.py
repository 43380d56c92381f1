"""Lets an evolved judge read a tool-using agent's attempts, and gate their retries."""

from selfsuite_dagster.evolution.judges import Case, Judge
from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.records.attempt import Attempt
from selfsuite_dagster.records.candidate import Trajectory
from selfsuite_dagster.records.verdict import JudgeVerdict, Verdict

LAYOUT = (
    "An observation is the text that the agent got since its last turn, from the customer or from its tools. An action "
    "is a dict of `text`, what it said, and `calls`, each a `name` and its `arguments` as JSON text. The final "
    "observation is a dict of `text`, `finished` (false if the attempt was cut off) and `read_back` (what read-only "
    "queries showed afterwards, where the world has them)."
)


def trajectory_of(attempt: Attempt) -> Trajectory:
    """Only what the agent itself saw and did, and the read-back."""
    steps, heard = [], list[str]()
    for message in attempt.visible:
        if message.role == "assistant":
            calls = [{"name": call.name, "arguments": call.arguments} for call in message.tool_calls]
            steps.append({"observation": "\n".join(heard), "action": {"text": message.content, "calls": calls}})
            heard = []
        elif message.role != "system":
            heard.append(f"[tool error] {message.content}" if message.error else message.content)
    ending = {"text": "\n".join(heard), "finished": attempt.finished, "read_back": attempt.read_back.text}
    return {"instruction": attempt.request, "steps": steps, "final_observation": ending}


async def verdict_on(attempt: Attempt, judge: Judge, model: Model) -> Verdict:
    """The one judge's reason is its repair text, which becomes the feedback for a retry."""
    (judgement,) = (await judge.judge_all([Case(attempt.task, trajectory_of(attempt))], model)).judgements
    verdict = JudgeVerdict(
        judge="evolved",
        passed=judgement.passed,
        score=0.5 if judgement.crashed else judgement.score,
        reason=judgement.repair or judgement.reason,
        abstained="unreadable" if judgement.crashed else None,
    )
    if judgement.crashed:
        return Verdict(outcome="unknown", score=verdict.score, judges=(verdict,))
    return Verdict(outcome="pass" if verdict.passed else "fail", score=verdict.score, judges=(verdict,))
