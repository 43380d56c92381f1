# JET on WebShop at the paper's sizes: a judge evolved on clothing guides programs on the other categories.
# It makes hundreds of thousands of model calls, so run `selfsuite plan` first. It needs the extra [webshop], Linux
# (docs/sandbox.md) and WebShop's full catalogue. The small one has 415 tasks, too few for these counts.
name: webshop
repeats: 5
concurrency: 64
budget_usd: 50 # the run stops here, and resumes when this is raised
model: {name: gpt-5-mini} # the judge, and whatever the programs ask
roles:
  proposer: {name: gpt-5.5, reasoning_effort: medium}
worlds:
  webshop:
    kind: webshop
    data: webshop-data # the folder with items_shuffle.json and items_ins_v2.json
    onboarding_tasks: 0
    scored_tasks: 500
    held_out_tasks: 500
    source: {train: 500, validation: 300, holdout: 300, check: 50}
judges:
  worlds: [webshop]
  controls: [rubric, calibrated_rubric, deterministic]
arms:
  jet_rubric: {cross_judges: [deterministic]}
  jet_self: {}
  jet: {}
baseline: jet_rubric
