"""Random suites and verdicts, and section 4.1's rule restated in exact arithmetic."""

from fractions import Fraction

from hypothesis import strategies as st

from tests.support.method import judge, said, suite_of

SCORES = st.sampled_from([0, 0.1, 0.3, 0.5, 0.55, 0.7, 0.8, 0.85, 0.9, 1])


def exact(number):
    return Fraction(str(number))


@st.composite
def suites(draw, most=4):
    foldings, templates = st.sampled_from(["veto", "soft"]), st.sampled_from(["{trajectory}", "{state}"])
    weights, count = st.sampled_from([0.1, 1, 2]), draw(st.integers(1, most))
    judges = [judge(f"j{n}", draw(foldings), draw(weights), draw(templates)) for n in range(count)]
    return suite_of(*judges, aggregation=draw(st.sampled_from(["min", "mean", "weighted"])), threshold=draw(SCORES))


def verdicts_of(suite):
    abstained = st.sampled_from([None] * 6 + ["no_state", "unreadable"])
    return st.tuples(*(st.builds(said, st.just(j.name), SCORES, st.booleans(), abstained) for j in suite.judges))


def restated_outcome(judges, aggregation, threshold, verdicts, missing=()):
    """`judges` maps a name to its folding and weight."""
    mine = [verdict for verdict in verdicts if verdict.judge in judges]
    vetoes = [verdict for verdict in mine if judges[verdict.judge][0] == "veto"]
    soft = [verdict for verdict in mine if verdict not in vetoes and not verdict.abstained]
    if missing or any(not verdict.passed and not verdict.abstained for verdict in vetoes):
        return "fail"
    scores = [exact(verdict.score) for verdict in soft]
    weights = [exact(judges[verdict.judge][1]) if aggregation == "weighted" else 1 for verdict in soft]
    if soft:
        mean = sum(weight * score for weight, score in zip(weights, scores, strict=True)) / sum(weights)
        if (min(scores) if aggregation == "min" else mean) < exact(threshold):
            return "fail"
    return "unknown" if any(v.abstained for v in vetoes) or all(v.abstained for v in mine) else "pass"
