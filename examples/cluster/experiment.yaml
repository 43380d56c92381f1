# A rehearsal of a cluster on the simulated model. See docs/cluster.md.
name: cluster
repeats: 3
model: {name: simulated}
journal_url_env: SELFSUITE_JOURNAL_URL
# store: s3://my-bucket/selfsuite   # Without it, every machine must mount this folder.
worlds:
  north: {kind: helpdesk, tasks_per_repeat: 10}
  south: {kind: helpdesk, tasks_per_repeat: 10}
arms: [plain, selfsuite]
