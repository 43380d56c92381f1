# Campaign A of the SelfSuite paper: Tables 1 to 3 and Figure 2. It spends real money: see `selfsuite plan` first.
name: campaign-a
repeats: 5
concurrency: 64
model:
  name: gpt-5.5
  reasoning_effort: low
worlds:
  airline: {kind: tau2, domain: airline, group: tau2, tasks_per_repeat: 8}
  retail: {kind: tau2, domain: retail, group: tau2, tasks_per_repeat: [8, 9]}
  telecom: {kind: tau2, domain: telecom, group: tau2, tasks_per_repeat: [9, 8]}
  normal: &appworld
    kind: appworld
    environment: appworld/venv    # docs/appworld.md says how to make these two
    root: appworld
    dataset: test_normal
    group: appworld
    tasks_per_repeat: [12, 13]
  challenge: {<<: *appworld, dataset: test_challenge, tasks_per_repeat: [13, 12]}
arms:
  plain: {}
  ace_collapsing: {}
  ace_collapsing_calibrated: {}
  ace_collapsing_oracle: {}
  ace_collapsing_warm_frozen: {}
  ace_collapsing_warm: {}
  ace_collapsing_warm_calibrated: {}
  ace_delta: {}                   # the same implementation as `ace` here, so it shares every call
  ace_delta_calibrated: {}
  ace_delta_oracle: {}
  ace: {}
  ace_warm: {}
  ace_warm_calibrated: {}
  # The paper's window is 20 tasks. The suite is kept per world and repeat, where there are only 8 to 13 tasks,
  # so that window would never close. 4 closes at least once in each.
  coevolution: {revise_every: 4}
  selfsuite: {}
  selfsuite_calibrated: {}
baseline: plain
pairs:
  - [selfsuite_calibrated, selfsuite]
  - [selfsuite_calibrated, ace_warm]
  - [ace_warm, ace]
  - [ace_warm_calibrated, ace_warm]
  - [ace_delta, ace_collapsing]
  - [ace_collapsing_warm, ace_collapsing_warm_frozen]
