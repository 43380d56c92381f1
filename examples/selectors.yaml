# Selectors compared on recorded attempts. No agent runs: every arm gets the first two trials of each task, and
# differs only in which it keeps. The result is runs/selectors/tables/selectors.md, and is in the report too.
name: selectors
repeats: 1 # further repeats would replay the same trials
model: {name: gpt-5-mini} # served at OPENAI_BASE_URL, or else by OpenAI
worlds:
  logs:
    kind: recorded
    # Eight made-up tasks, so that the file runs as it stands. To measure anything, name real logs with rewards and
    # several trials a task, such as historical_trajectories/gpt-4o-airline.json of sierra-research/tau-bench.
    logs: logs/transcripts.jsonl
    onboarding_tasks: 0
arms:
  first: {preset: plain}
  random: {preset: retry_always}
  keep_best: {preset: retry_always, selector: keep_best}
  pairwise: {preset: retry_always, selector: pairwise}
baseline: first
pairs: [[pairwise, keep_best]]
