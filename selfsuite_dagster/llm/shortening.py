"""Makes a prompt fit a context that it overflowed."""

from collections.abc import Iterator
from dataclasses import replace

from selfsuite_dagster.llm.prompts import Prompt

_SHORTEST = 400


def shortenings(prompt: Prompt) -> Iterator[Prompt]:
    """Ever shorter versions. The longest parts lose their middle first, and the gap is marked."""
    parts = sorted((p for p in prompt.shortenable if p in prompt.user or p in prompt.system), key=len, reverse=True)
    keep = len(parts[0]) if parts else 0
    while (keep := keep * 2 // 3) >= _SHORTEST:
        system, user = prompt.system, prompt.user
        for part in (part for part in parts if len(part) > keep):
            gap = f"\n[... {len(part) - keep} characters left out here to fit the context ...]\n"
            short = part[: keep // 2] + gap + part[keep // 2 - keep :]
            system, user = system.replace(part, short), user.replace(part, short)
        yield replace(prompt, system=system, user=user)
