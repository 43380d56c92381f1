# Five real JET campaigns on PushT, with no model and no key:
#   pip install 'selfsuite-dagster[pusht]' && selfsuite run examples/pusht.yaml
# CMA-ES tunes the constants of a controller under a geometric judge. Both programs were written for this project,
# not evolved. See docs/jet.md.
name: pusht
repeats: 5
worlds:
  pusht:
    kind: pusht
    onboarding_tasks: 0
    scored_tasks: 60
    held_out_tasks: 500
arms:
  start: {preset: jet_frozen}
  numeric: {preset: jet_numeric, rounds: 90}
baseline: start
