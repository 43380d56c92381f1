import asyncio
import time


def wait_until(condition, seconds=400):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.2)
    return result


async def until(condition):
    while not condition():  # noqa: ASYNC110
        await asyncio.sleep(0.005)
