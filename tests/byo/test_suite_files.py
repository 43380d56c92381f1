import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from selfsuite_dagster.records.errors import BadInput
from selfsuite_dagster.records.labels import Provenance
from selfsuite_dagster.records.suite import Family, Judge, RetryPolicy, Suite
from selfsuite_dagster.suite.files import frozen_text, read_suite

ONBOARDED = Provenance(regime="expert-onboarded", labelled_tasks=("7", "no"))


def suite_with(prompt="Be strict.\nCheck amounts."):
    return Suite(
        judges=(Judge(name="policy", system_prompt=prompt, user_template="{task}", weight=1, folding="veto"),),
        brief_policy="Quote the task.",
        aggregation="mean",
        threshold=0.7,
        families=(Family(name="refunds", description="Money back."),),
        retry=RetryPolicy(attempts=2, feedback="Say what was missed."),
    )


@given(st.text() | st.text("a #:-'\"\n\t\x85\u2028"))
@example("---\n...\n  indented \n")
def test_any_text_survives_the_file(tmp_path_factory, prompt):
    path = tmp_path_factory.getbasetemp() / "suite.yaml"
    path.write_bytes(frozen_text(suite_with(prompt), ONBOARDED).encode())
    assert read_suite(path) == (suite_with(prompt), ONBOARDED)


def test_a_person_can_edit_a_prompt_line_by_line(tmp_path):
    text = frozen_text(suite_with(), Provenance())
    assert "    Check amounts." in text.splitlines()
    (tmp_path / "suite.yaml").write_text(text.replace("Check amounts.", "Check dates."))
    assert read_suite(tmp_path / "suite.yaml")[0] == suite_with("Be strict.\nCheck dates.")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("threshold: 0.7", "threshold: 7", "threshold: should be less than or equal to 1"),
        ("folding: veto", "folding: vetoe", "judges.0.folding: .* Did you mean 'veto'"),
        ("provenance:", "origin:", "say which labels went into this file"),
        ("  regime: expert-onboarded\n", "", "say which labels went into this file"),
        ("expert-onboarded", "label-free", "is not label-free"),
        ("  labelled_tasks:\n  - '7'\n  - no\n", "", "list the labelled tasks"),
    ],
)
def test_a_wrong_edit_is_named_and_labels_cannot_be_dropped_quietly(tmp_path, old, new, message):
    (tmp_path / "suite.yaml").write_text(frozen_text(suite_with(), ONBOARDED).replace(old, new))
    with pytest.raises(BadInput, match=f"(?s)suite.yaml: .*{message}"):
        read_suite(tmp_path / "suite.yaml")
