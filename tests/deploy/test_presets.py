from dataclasses import replace

import pytest

from selfsuite_dagster.deploy.loop import deploy
from selfsuite_dagster.deploy.needs import check_window, code_of, roles_of
from selfsuite_dagster.deploy.setup import Setup
from selfsuite_dagster.experiment.retry_arm import RETRY_PRESETS, RetryArm
from selfsuite_dagster.records.attempt import Message
from selfsuite_dagster.records.deployment import Deployment
from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.sources import PACKAGE
from tests.support.method import FAIL, MATERIALS, PASS, Attempts, Script, arm_of, attempt, setup_of, tasks


def with_secrets(task, number):
    made = attempt(number, task.id, task.instruction, end_state="secret-state")
    private = Message(role="tool", content="secret-device", private=True)
    return made.model_copy(update={"messages": (*made.messages, private), "request": f"{task.instruction} {number}"})


@pytest.mark.anyio
@pytest.mark.parametrize("preset", RETRY_PRESETS)
async def test_a_preset_calls_exactly_its_roles_and_shows_nothing_hidden(preset):
    arm = arm_of(preset, revise_every=1) if preset == "coevolution" else arm_of(preset)
    script, called = Script(JudgeReply=lambda text: FAIL if "final state" in text else PASS), set()

    class Watched(dict):
        def __getitem__(self, role):
            called.add(role)
            return super().__getitem__(role)

    model = replace(script.model, settings=Watched(script.model.settings))
    attempter = Attempts(with_secrets)
    deployment = await deploy(setup_of(arm, model, attempter), tasks(3))

    # The attempter and the evolved judge are scripted here, and a clean repair text needs no rewording.
    unused = {"agent", "customer", *(("judge", "feedback") if arm.gate == "evolved" else ())}
    assert called == set(roles_of(arm)) - unused
    assert [(run.task, run.skipped) for run in deployment.runs] == [(task.id, ()) for task in tasks(3)]
    assert Deployment.model_validate_json(deployment.model_dump_json()) == deployment
    assert "secret" not in "".join([*script.prompts(), *attempter.guidance.values()])


def test_arms_do_not_rest_on_each_others_code():
    assert code_of(arm_of("plain")) == ("deploy", "suite/replies.py")
    assert "suite/judging.py" not in code_of(arm_of("ace"))
    assert {"memory/ace.py", "suite/pairwise.py"}.isdisjoint(code_of(arm_of("selfsuite")))
    assert all((PACKAGE / name).exists() for arm in RETRY_PRESETS.values() for name in code_of(arm))


@pytest.mark.parametrize(("name", "arm"), RETRY_PRESETS.items())
def test_a_preset_declares_the_labels_that_it_rests_on(name, arm):
    onboarded = "expert-onboarded" if arm.warm or arm.suite == "calibrated" else "label-free"
    assert arm.regime == ("oracle" if "oracle" in name else "source-labelled" if "evolved" in name else onboarded)


def test_the_published_configuration():
    arm = RETRY_PRESETS["selfsuite"]
    assert (arm.attempts, arm.selector, arm.margin, arm.polarity) == (2, "keep_best", 0.30, "balanced")
    assert not (arm.briefing or arm.revise_every or arm.self_critique or arm.thrifty or arm.warm)


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("plain", {"attempts": 2}, "`attempts` has no effect without a `gate`"),
        ("plain", {"suite": "calibrated"}, "`suite` has no effect"),
        ("plain", {"signal": "oracle"}, "without a `memory`"),
        ("plain", {"warm": True}, "`warm` has no effect"),
        ("ace", {"signal": "none"}, "stays empty"),
        ("ace", {"signal": "gate"}, "needs a gate that judges"),
        ("ace", {"polarity": "positive"}, "`memory: lessons`"),
        ("selfsuite", {"signal": "self"}, "only with `memory: playbook`"),
        ("selfsuite", {"playbook_tokens": 500}, "`memory: playbook`"),
        ("selfsuite", {"rate_of": "plain"}, "`gate: random`"),
        ("selfsuite", {"pinned_suite": "s.yaml", "self_critique": True}, "not pinned"),
        ("selfsuite_plus", {"margin": 0.5}, "`selector: keep_best`"),
        ("selfsuite_briefing", {"brief": False}, "`brief: true`"),
        ("selfsuite_monolithic", {"revise_every": 4}, "has one judge"),
        ("selfsuite_evolved", {"signal": "suite"}, "one judge"),
        ("retry_always", {"attempts": 1}, "nothing to retry"),
        ("retry_random", {"rate_of": None}, "needs `rate_of`"),
    ],
)
def test_contradictory_or_idle_settings_are_refused(preset, changes, message):
    with pytest.raises(ValueError, match=message):
        arm_of(preset, **changes)


def test_a_window_must_close_before_the_last_task():
    check_window(arm_of("coevolution"), 21)
    check_window(arm_of("selfsuite"), 1)
    with pytest.raises(BadInput, match=r"cannot fire: a repeat has 20 tasks.*19 or less"):
        check_window(arm_of("coevolution"), 20)


def test_a_setup_names_what_it_lacks():
    with pytest.raises(BadInput, match="suite, lessons"):
        Setup(arm_of("selfsuite_plus_onboarded"), MATERIALS, Attempts(), Script().model)


def test_the_manual_lists_every_preset_and_setting():
    page = (PACKAGE.parent / "docs" / "arms.md").read_text(encoding="utf-8")
    assert [name for name in [*RETRY_PRESETS, *RetryArm.model_fields] if f"`{name}`" not in page] == []
