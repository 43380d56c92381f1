# The paper's headline comparison on tau2 alone. It spends real money: see `selfsuite plan` first.
name: tau2-matched
repeats: 5
concurrency: 64
budget_usd: 50                    # the run stops here, and resumes when you raise it
model:
  name: gpt-5.5
  reasoning_effort: low
worlds:
  airline: {kind: tau2, domain: airline, group: tau2, tasks_per_repeat: 8}
  retail: {kind: tau2, domain: retail, group: tau2, tasks_per_repeat: [8, 9]}
  telecom: {kind: tau2, domain: telecom, group: tau2, tasks_per_repeat: [9, 8]}
arms: [plain, selfsuite, selfsuite_calibrated]
pairs: [[selfsuite_calibrated, selfsuite]]
