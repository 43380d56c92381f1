name: export
repeats: 1
model: {name: gpt-5-mini} # served at OPENAI_BASE_URL, or else by OpenAI
worlds:
  notes:
    kind: python
    summary: An assistant keeps a team's to-do list.
    policy: policy.md
    tasks: tasks.csv
    tools: todo:rehearsal
    fresh_copies: true
    onboarding_tasks: 0
arms: [selfsuite]
