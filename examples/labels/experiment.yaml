name: labels
repeats: 1
model: {name: gpt-5-mini} # served at OPENAI_BASE_URL, or else by OpenAI
worlds:
  subscriptions:
    kind: recorded
    summary: A support agent cancels subscriptions.
    logs: ../logs/transcripts.jsonl
    labels: expert # `run` waits for `selfsuite label`, and does all the rest
    onboarding_tasks: 5
arms:
  plain: {}
  calibrated: {preset: selfsuite_calibrated, memory: none, signal: none}
