"""The report in a real browser."""

import json
import shutil
from contextlib import contextmanager

import pytest

from tests.support import method_script
from tests.support.browser import browser_page
from tests.support.endpoint import ScriptedEndpoint, schema_name
from tests.support.experiments import selfsuite, write_experiment
from tests.support.shop import write_files

MARKUP = "</script><script>document.title = 'ran'</script><img src=x onerror=\"document.title = 'ran'\">"
LOST = "a/b#c <i>%"
WORLD = """
from selfsuite_dagster import Tools

def look() -> str:
    return "Nothing."

tools = Tools(read=[look])

def solved(attempt, truth):
    return attempt.messages[-1].content == f"This is trial {truth['right']}."
"""


def script(request):
    """Judges fail every first trial and pass every second, which is the one that follows feedback."""
    if request.get("tools"):
        return f"This is trial {int('Look the record up first' in method_script.text_of(request))}."
    if schema_name(request) != "JudgeReply":
        return method_script.answer(request)
    passed = "This is trial 1." in method_script.text_of(request)
    return json.dumps({"reason": f"Judged. {MARKUP}", "passed": passed, "score": int(passed)})


def reported(folder, **keys):
    """The report alone in a folder, as a colleague would get it."""
    result = selfsuite("run", write_experiment(folder, **keys))
    assert result.exit_code == 0, result.output
    return shutil.copy(folder / "runs/test/report.html", folder / "sent.html")


@contextmanager
def opened(report, width=1400):
    with browser_page(width) as page:
        problems, requests = [], []
        page.on("pageerror", lambda error: problems.append(error))
        page.on("console", lambda message: problems.append(message.text))
        page.on("request", lambda request: requests.append(request.url))
        page.set_default_timeout(20_000)
        page.goto(report.as_uri())
        yield page
        assert problems == []
        assert [url for url in requests if not url.startswith(("data:", report.as_uri()))] == []


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    ids = [LOST, *map(str, range(24))]  # The second trial is the right one, except for the task to be lost.
    tasks = [{"id": id, "instruction": f"Help me with {id}. {MARKUP}", "right": int(id != LOST)} for id in ids]
    write_files(folder, {"desk.py": WORLD, "policy.md": "Help.", "tasks.jsonl": "\n".join(map(json.dumps, tasks))})
    own = {"tools": "desk:tools", "truth": "desk:solved", "policy": "policy.md", "tasks": "tasks.jsonl"}
    worlds = {"desk": {"kind": "python", **own, "onboarding_tasks": 0, "summary": MARKUP}}
    with ScriptedEndpoint(script) as endpoint:
        model = {"name": "scripted", "base_url": endpoint.base_url}
        return reported(folder, model=model, worlds=worlds, arms=["plain", "selfsuite"])


@pytest.mark.parametrize("width", [1400, 380])
def test_from_the_summary_to_a_lost_tasks_verdicts(report, width):
    with opened(report, width) as page:

        def fits():
            return page.evaluate("document.documentElement.scrollWidth") <= width

        assert "+92.0 points of success against plain" in page.inner_text(".verdict:has-text('selfsuite')")
        assert fits()
        page.get_by_text("Tasks: 48 gained, 2 lost").click()
        page.locator(".lost").get_by_text(LOST).first.click()

        first, second = (page.locator(".arm").first.locator(".attempt").nth(n) for n in (0, 1))
        assert first.locator(".judge").first.inner_text() == f"outcome_verifier fail 0.00\nJudged. {MARKUP}"
        assert first.locator(".tag").all_inner_texts() == ["right (reward 1.00)", "fail", "fail", "fail"]
        assert second.locator(".tag").all_inner_texts() == ["kept", "wrong (reward 0.00)", "pass", "pass", "pass"]
        assert "Look the record up first" in second.inner_text()
        assert "The request is dealt with." in second.inner_text()
        assert "Why attempt 2 was kept" in page.locator(".why").first.inner_text()
        assert MARKUP in first.locator(".transcript").inner_text()
        assert page.locator("#detail script, #detail img, #detail i").count() == 0
        assert page.title() == "test · selfsuite report"
        assert fits()

        page.go_back()
        page.get_by_text("Tasks lost: 2").wait_for()


def test_a_repeat_shows_its_suite_its_lessons_and_every_task(report):
    with opened(report) as page:
        page.locator("#browse tr:has-text('selfsuite') a").first.click()
        page.get_by_text("outcome_verifier (veto, weight 2)").click()
        page.get_by_text("Check the final state.").wait_for()
        assert "Look the record up before changing it" in page.inner_text("#detail table:has-text('Helps')")
        last = page.locator("#detail table:has-text('Kept attempt') a").nth(24)
        task = last.inner_text()
        last.click()
        assert f"Help me with {task}." in page.locator(".transcript").first.inner_text()
        assert "Look the record up before changing it" in page.inner_text(".arm table")


def test_calibrations_playbooks_and_evolved_judges_are_readable(tmp_path):
    source = {"train": 6, "validation": 3, "holdout": 3}
    worlds = {"desk": {"kind": "helpdesk", "tasks_per_repeat": 2, "source": source}}
    report = reported(tmp_path, repeats=1, worlds=worlds, arms=["plain", "ace_warm_calibrated", "selfsuite_evolved"])
    with opened(report) as page:
        assert "holdout (3)" in page.inner_text("#jet_fidelity")
        for asset, shown in [
            ("calibrated_suite", "Decision: "),
            ("warm_playbook", "Harmful"),
            ("evolved_judge", "Round 1 (model)"),
        ]:
            page.get_by_role("link", name="Browse").click()
            page.get_by_text(f"{asset} for desk").first.click()
            page.locator("#detail").get_by_text(shown).wait_for()
        assert "no evidence" in page.inner_text("header")


def test_a_search_shows_its_curves_and_diffs(tmp_path):
    pytest.importorskip("gym_pusht")
    world = {"kind": "pusht", "max_steps": 25, "onboarding_tasks": 0, "scored_tasks": 3, "held_out_tasks": 2}
    arms = {"start": {"preset": "jet_frozen"}, "numeric": {"preset": "jet_numeric", "rounds": 3}}
    report = reported(tmp_path, model=None, worlds={"pusht": world}, arms=arms, baseline="start")
    with opened(report) as page:
        assert page.locator("#evolution img").evaluate("image => image.naturalWidth") > 0
        assert "over its own start" in page.inner_text(".verdict:has-text('numeric')")
        page.locator("#browse tr:has-text('numeric') a").first.click()
        page.get_by_text("Round 2 (numeric)").click()
        page.locator(".diff .added").last.wait_for()
