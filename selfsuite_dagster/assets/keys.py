"""The keys of an arm's two assets."""


def deployment_key(arm: str) -> str:
    return f"deployment/{arm}"


def scores_key(arm: str) -> str:
    return f"scores/{arm}"
