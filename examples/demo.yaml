# A rehearsal of the whole pipeline. The simulated model needs no key, spends nothing and is no evidence for a method.
name: demo
seed: 0
repeats: 5
model: {name: simulated}
worlds:
  desk: {kind: helpdesk, tasks_per_repeat: 20, source: {train: 30, validation: 15, holdout: 15}}
arms: [plain, selfsuite, selfsuite_calibrated, ace, selfsuite_plus, selfsuite_evolved]
baseline: plain
