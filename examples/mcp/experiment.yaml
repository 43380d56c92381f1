name: rooms
repeats: 2
model: {name: gpt-5-mini} # served at OPENAI_BASE_URL, or else by OpenAI
worlds:
  rooms:
    kind: mcp
    summary: An office assistant books meeting rooms.
    command: python server.py
    policy: policy.md
    tasks: tasks.jsonl
    truth: checks:solved
    fresh_copies: true # this server keeps its state in memory; leave it out for one that changes anything real
    onboarding_tasks: 1
    tasks_per_repeat: 2
arms: [plain, selfsuite]
