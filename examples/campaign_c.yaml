# Campaign C of the SelfSuite paper: one run on the full suites with two model families, Table 5 and Figure 5.
# It spends real money: see `selfsuite plan` first.
name: campaign-c
repeats: 1
concurrency: 64
model:
  name: gpt-5.5
  reasoning_effort: low
worlds:
  airline: {kind: tau2, domain: airline, onboarding_tasks: 0}
  retail: {kind: tau2, domain: retail, onboarding_tasks: 0}
  telecom: {kind: tau2, domain: telecom, onboarding_tasks: 0}
  normal: &appworld
    kind: appworld
    environment: appworld/venv    # docs/appworld.md says how to make these two
    root: appworld
    dataset: test_normal
    onboarding_tasks: 0
  challenge: {<<: *appworld, dataset: test_challenge}
arms:
  plain: {}
  ace: {}
  selfsuite: {margin: 0.15}
  plain_opus: &opus               # the customer and the scorer keep the experiment's model
    preset: plain
    worlds: [airline, retail, telecom, normal]
    model:
      name: claude-opus-4-8
      base_url: https://api.anthropic.com/v1/
      api_key_env: ANTHROPIC_API_KEY
      reasoning_effort: null
  ace_opus: {<<: *opus, preset: ace}
  selfsuite_opus: {<<: *opus, preset: selfsuite, margin: 0.15}
baseline: plain
pairs:
  - [ace_opus, plain_opus]
  - [selfsuite_opus, plain_opus]
