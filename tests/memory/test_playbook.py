import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsuite_dagster.deploy.loop import deploy
from selfsuite_dagster.memory.playbook import Delta, Entry, applied, rewritten, tokens, within_budget
from selfsuite_dagster.memory.warm import warm_playbook
from selfsuite_dagster.records.labels import Label, Labels
from selfsuite_dagster.records.memory import Bullet, Playbook
from tests.support.method import FAIL, MATERIALS, Attempts, Script, arm_of, attempt, setup_of, tasks
from tests.support.method_script import tagged


def playbook_of(*bullets):
    made = (Bullet(id=n, section="checks", text=text, helpful=helpful) for n, (text, helpful) in enumerate(bullets, 1))
    return Playbook(bullets=tuple(made), next_id=len(bullets) + 1)


def delta(operation, number=None, text=""):
    return Delta(operation=operation, id=number, section="checks", text=text)


def summary(playbook):
    return [(bullet.id, bullet.text, bullet.helpful) for bullet in playbook.bullets]


def test_deltas_add_update_and_remove_and_never_reuse_an_id():
    useful = [delta("remove", 3), delta("update", 1, "A\n## sharper"), delta("add", 2, "D")]
    useless = [delta("add", text="b"), delta("add"), delta("update", 9, "X"), delta("update", 2), delta("remove")]
    after = applied(playbook_of(("A", 2), ("B", 1), ("C", 0)), useful + useless)
    assert summary(after) == [(1, "A ## sharper", 2), (2, "B", 1), (4, "D", 0)]


def test_a_rewrite_loses_what_it_leaves_out():
    entries = [Entry(id=2, section="checks", text="B again"), Entry(id=77, section="checks", text="New")]
    assert summary(rewritten(playbook_of(("A", 2), ("B", 1)), entries)) == [(2, "B again", 1), (3, "New", 0)]


@given(st.lists(st.tuples(st.text(max_size=90), st.integers(0, 3)), max_size=25), st.integers(100, 400))
def test_the_budget_holds_and_takes_the_least_helpful_first(bullets, budget):
    before = playbook_of(*bullets)
    after = within_budget(before, budget)
    assert tokens(after.bullets) <= budget
    evicted = [bullet for bullet in before.bullets if bullet not in after.bullets and tokens([bullet]) <= budget]
    if evicted:
        best = max(evicted, key=lambda bullet: (bullet.helpful, bullet.id))
        assert all((bullet.helpful, bullet.id) > (best.helpful, best.id) for bullet in after.bullets)
        assert tokens([*after.bullets, best]) > budget


def test_one_huge_bullet_does_not_evict_the_others():
    assert summary(within_budget(playbook_of(("A", 0), ("long " * 99, 5)), 100)) == [(1, "A", 0)]


@pytest.mark.anyio
async def test_ace_learns_with_no_label_and_its_counters_move():
    async def oracle(attempt):
        raise AssertionError("a label was read")

    script, attempter = Script(), Attempts()
    deployment = await deploy(setup_of(arm_of("ace"), script.model, attempter, oracle=oracle), tasks(3))
    assert [(bullet.id, bullet.helpful) for bullet in deployment.playbook.bullets] == [(1, 2), (2, 0), (3, 0)]
    assert [guidance.count("(helpful") for guidance in attempter.guidance.values()] == [0, 1, 2]
    assert ["Nobody has graded" in prompt for prompt in script.prompts()] == [True, False] * 3


@pytest.mark.anyio
@pytest.mark.parametrize(
    ("preset", "told"), [("ace_delta_oracle", "known to be correct"), ("ace_delta_calibrated", FAIL["reason"])]
)
async def test_the_reflector_is_told_the_arms_signal(preset, told):
    script = Script(JudgeReply=FAIL)
    deployment = await deploy(setup_of(arm_of(preset), script.model), tasks(1))
    assert told in script.prompts("Reflection")[0]
    assert len(deployment.runs[0].attempts) == 1


@pytest.mark.anyio
@pytest.mark.parametrize("preset", ["ace", "ace_collapsing"])
async def test_the_agent_never_sees_more_than_the_budget(preset):
    attempter = Attempts()
    deployment = await deploy(setup_of(arm_of(preset, playbook_tokens=100), Script().model, attempter), tasks(8))
    assert 150 < max(len(tagged(guidance, "playbook")) for guidance in attempter.guidance.values()) <= 300
    assert deployment.playbook.next_id == 9


@pytest.mark.anyio
async def test_a_warm_playbook_is_carried_on_or_frozen():
    script, labels = Script(), Labels(labels=(Label(task="t", reward=0, success=False),))
    warm = await warm_playbook(arm_of("ace_warm"), [attempt()], labels, MATERIALS, script.model)
    assert "known to be wrong" in script.prompts("Reflection")[0]

    grown = await deploy(setup_of(arm_of("ace_warm"), script.model, playbook=warm), tasks(1))
    assert [bullet.id for bullet in grown.playbook.bullets] == [1, 2]

    script, attempter = Script(), Attempts()
    frozen = await deploy(
        setup_of(arm_of("ace_collapsing_warm_frozen"), script.model, attempter, playbook=warm), tasks(2)
    )
    assert (frozen.playbook, script.requests) == (warm, [])
    assert [warm.bullets[0].text in guidance for guidance in attempter.guidance.values()] == [True, True]
