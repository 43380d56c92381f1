from selfsuite_dagster.analysis.costs import ArmCalls, tally
from selfsuite_dagster.llm.call import Call


def test_one_unknown_cost_makes_only_its_totals_unknown():
    def call(key, tokens, usd):
        return Call(key, "agent", "m", "", {}, tokens, None, tokens, None, usd, {}, [])

    keys = {"known": {"a"}, "silent": {"a", "b"}, "lost": {"a", "c"}}
    arms = {name: ArmCalls({"desk": used}, solved=2) for name, used in keys.items()}
    costs = tally([call("a", 5, 1.0), call("b", None, None)], arms, {})
    assert [(arm.spend.input_tokens, arm.usd_per_solved) for arm in costs.arms] == [
        (5, 0.5),
        (None, None),
        (None, None),
    ]
    assert costs.spent.usd is None
    assert ["no longer holds" in costs.notices[0], "no usage" in costs.notices[1]] == [True, True]
