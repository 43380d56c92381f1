"""Run a world's own kit in this process, with no sandbox."""


def defined_by(code):
    names = {}
    exec(code, names)
    return names


def play(episode, act):
    """Play to the end, and return the trajectory as a judge sees it."""
    steps, memory = [], {}
    while not episode.done:
        steps.append({"observation": episode.observation, "action": act(episode.observation, memory)})
        episode.step(steps[-1]["action"])
    return {"steps": steps, "final_observation": episode.observation}
