"""What the proposer answers. Its prompts show the code to rewrite in their first fenced block."""

from pydantic import BaseModel, Field


class Rewrite(BaseModel):
    summary: str = Field(description="What was changed and why, in a sentence or two.")
    code: str = Field(description="The whole new Python file, without a Markdown fence.")


class PromptRewrite(BaseModel):
    summary: str = Field(description="What was changed and why, in a sentence or two.")
    prompt: str = Field(description="The whole new text of PROMPT.")


class SelfScore(BaseModel):
    reason: str = Field(description="The evidence, briefly.")
    score: float = Field(ge=0, le=1)
