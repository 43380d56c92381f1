name: own-agent
repeats: 3
model: {name: simulated}   # needs no key and proves nothing; name a real model here
worlds:
  desk:
    kind: helpdesk
    tasks_per_repeat: 6
    agent: my_agent:agent  # `agent` in my_agent.py, beside this file
arms: [plain, selfsuite]
baseline: plain
