name: library
repeats: 2
model: {name: gpt-5-mini} # served at OPENAI_BASE_URL, or else by OpenAI
worlds:
  library:
    kind: python
    summary: A librarian renews loans for readers.
    policy: policy.md
    tasks: tasks.csv
    tools: library:tools
    truth: library:solved
    fresh_copies: true
    onboarding_tasks: 2
    tasks_per_repeat: 3
arms: [plain, selfsuite]
