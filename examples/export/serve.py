"""After `selfsuite run experiment.yaml` and `selfsuite export experiment.yaml`. Run it twice: it adds one item."""

from pathlib import Path

import todo

from selfsuite_dagster import Export

export = Export(Path(__file__).with_name("export"))

verdict = export.judge(
    [
        {"role": "user", "content": "Remind us to water the plants."},
        {"role": "assistant", "content": "I have added that to the list."},
    ]
)
print("a claim with no tool call:", verdict.outcome)

result = export.wrap(todo.real).solve("Remind us to water the plants.", id="message-1")
print("the agent's reply:", result.reply)
