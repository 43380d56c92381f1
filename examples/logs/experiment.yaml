name: logs
repeats: 1
model: {name: gpt-5-mini} # served at OPENAI_BASE_URL, or else by OpenAI
worlds:
  subscriptions:
    kind: recorded
    summary: A support agent cancels subscriptions.
    logs: transcripts.jsonl # made up for this example: two trials of each of eight tasks
    onboarding_tasks: 2
arms:
  plain: {} # keeps the first trial
  judged: {preset: selfsuite, memory: none, signal: none} # takes the second when the suite fails the first
