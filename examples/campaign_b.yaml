# Campaign B of the SelfSuite paper: the ablations of Figure 3. It spends real money: see `selfsuite plan` first.
name: campaign-b
repeats: 5
concurrency: 64
model:
  name: gpt-5.5
  reasoning_effort: low
worlds:
  airline: {kind: tau2, domain: airline, group: tau2, tasks_per_repeat: 6}
  retail: {kind: tau2, domain: retail, group: tau2, tasks_per_repeat: [6, 7]}
  telecom: {kind: tau2, domain: telecom, group: tau2, tasks_per_repeat: 6}
  normal: &appworld               # each AppWorld split is a group of its own here
    kind: appworld
    environment: appworld/venv    # docs/appworld.md says how to make these two
    root: appworld
    dataset: test_normal
    tasks_per_repeat: [12, 13]
  challenge: {<<: *appworld, dataset: test_challenge, tasks_per_repeat: [13, 12]}
arms:
  - selfsuite
  - plain
  - ace
  - selfsuite_one_attempt
  - selfsuite_no_memory
  - selfsuite_positive_only
  - selfsuite_negative_only
  - selfsuite_default_memory
  - selfsuite_no_brief
  - selfsuite_monolithic
baseline: selfsuite
