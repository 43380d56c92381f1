"""The architect authors a suite from public materials (SelfSuite, section 4.1)."""

from collections.abc import Sequence
from typing import TypeVar

from pydantic import Field, field_validator

from selfsuite_dagster.llm.model import Model
from selfsuite_dagster.llm.prompts import Prompt, Template
from selfsuite_dagster.records import views
from selfsuite_dagster.records.suite import Family, Judge, Suite
from selfsuite_dagster.records.task import Materials

Named = TypeVar("Named", Judge, Family)

_DESIGN = Template(__file__, "architect")


class SuiteSpec(Suite):
    judges: tuple[Judge, ...] = Field(min_length=1, max_length=4)
    families: tuple[Family, ...] = Field(min_length=1, max_length=8)

    @field_validator("judges", "families")
    @classmethod
    def _number_doubled_names(cls, parts: tuple[Named, ...]) -> tuple[Named, ...]:
        if len({part.name for part in parts}) == len(parts):
            return parts
        return tuple(part.model_copy(update={"name": f"{part.name}_{n}"}) for n, part in enumerate(parts, 1))


class MonolithicSuiteSpec(SuiteSpec):
    judges: tuple[Judge, ...] = Field(min_length=1, max_length=1)


async def author_suite(
    materials: Materials, samples: Sequence[str], model: Model, *, self_critique: bool = False, monolithic: bool = False
) -> Suite:
    """`samples` are a few task descriptions, without labels."""
    reply = MonolithicSuiteSpec if monolithic else SuiteSpec
    spec = await model.ask(_prompt(materials, samples=samples, monolithic=monolithic), reply)
    if self_critique:
        spec = await model.ask(_prompt(materials, samples=samples, monolithic=monolithic, draft=spec), reply)
    return Suite(**dict(spec))


async def revise_suite(suite: Suite, disputes: Sequence[str], materials: Materials, model: Model) -> Suite:
    """Rewrite the suite in the light of attempts on which its judges disagreed. Lessons keep their families."""
    spec = await model.ask(_prompt(materials, draft=suite, disputes=disputes), SuiteSpec)
    return Suite(**dict(spec) | {"families": suite.families})


def _prompt(
    materials: Materials,
    *,
    samples: Sequence[str] = (),
    monolithic: bool = False,
    draft: Suite | None = None,
    disputes: Sequence[str] = (),
) -> Prompt:
    return _DESIGN.render(
        world=views.world(materials),
        has_read_back=materials.has_read_back,
        monolithic=monolithic,
        samples=[views.block("sample_task", sample) for sample in samples],
        draft=views.block("suite", draft.model_dump_json(indent=1)) if draft else "",
        disputes=disputes,
        shortenable=tuple(disputes),
    )
