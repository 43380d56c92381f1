# Campaign D of the SelfSuite paper: five deployments of the calibrated suites on every task but the onboarding
# ones, for Table 4 and Figure 4. That figure's fresh suites are campaign C's `selfsuite`.
# It spends real money: see `selfsuite plan` first.
name: campaign-d
repeats: 5
concurrency: 64
model:
  name: gpt-5.5
  reasoning_effort: low
worlds:
  airline: {kind: tau2, domain: airline}
  retail: {kind: tau2, domain: retail}
  telecom: {kind: tau2, domain: telecom}
  normal:
    kind: appworld
    environment: appworld/venv    # docs/appworld.md says how to make these two
    root: appworld
    dataset: test_normal
arms: [selfsuite_calibrated]
