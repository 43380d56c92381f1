"""What a reader must know before trusting a table."""

from collections.abc import Iterator, Sequence

from selfsuite_dagster.records.analysis import Design, Outcomes

REHEARSAL = "Made with the simulated model: this is a rehearsal of the pipeline, and no evidence for any method."


def notices(design: Design, outcomes: Sequence[Outcomes]) -> Iterator[str]:
    """`outcomes` are those of the arms that finished."""
    if design.simulated:
        yield REHEARSAL
    finished = {(part.arm, part.world) for part in outcomes}
    left = {arm: [w for w in about.worlds if (arm, w) not in finished] for arm, about in design.arms.items()}
    if unfinished := [f"{arm} (in {', '.join(worlds)})" for arm, worlds in left.items() if worlds]:
        yield f"Unfinished, and so left out: {'; '.join(unfinished)}."
    if unscored := dict.fromkeys(part.world for part in outcomes if not part.values):
        yield f"No ground truth in {', '.join(unscored)}: suite verdicts are not success rates, so no claim is made."
    if design.without_copies:
        worlds = ", ".join(design.without_copies)
        yield f"No fresh copies of {worlds}: the arms inherit one real attempt, so no claim is made."
