name: shop
repeats: 3
model:
  name: gpt-5-mini # served at OPENAI_BASE_URL, or else by OpenAI, with OPENAI_API_KEY
worlds:
  shop:
    kind: python
    summary: A support agent handles refunds for a web shop.
    policy: policy.md
    tasks: tasks.jsonl
    tools: shop:tools
    truth: shop:solved # optional: without it you get the suite's verdicts, but no success rates
    fresh_copies: true # true only while the tools change nothing real, since it allows retries
    onboarding_tasks: 3
    tasks_per_repeat: 3
arms: [plain, selfsuite]
