import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsuite_dagster.evolution.constants import numbers_of, same_but_for_numbers, with_constants

CODE = 'NOTE = "é"; GAIN = -0.5  # why\nSTEPS: int = 3\nON = True\nlower = 2\nPROMPT = """a\nb"""\nLAST = 1\n'


def test_only_upper_case_numbers_are_tuned():
    assert numbers_of(CODE) == {"GAIN": -0.5, "STEPS": 3, "LAST": 1}


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers())
def test_new_numbers_change_nothing_else(gain, steps):
    changed = with_constants(CODE, {"GAIN": gain, "STEPS": steps})
    assert numbers_of(changed) == {"GAIN": gain, "STEPS": steps, "LAST": 1}
    assert same_but_for_numbers(changed, CODE) and "# why" in changed


@given(st.text())
def test_a_new_prompt_stays_text(prompt):
    names = {}
    exec(with_constants(CODE, {"PROMPT": prompt, "LAST": 2}), names)
    assert (names["PROMPT"], names["LAST"]) == (prompt, 2)


@pytest.mark.parametrize("value", ["abs(1)", "'1'", "True", "1 + 1", "1\nimport os", "(", "-x"])
def test_anything_but_a_number_is_a_change(value):
    assert not same_but_for_numbers(f"A = {value}", "A = 1")
