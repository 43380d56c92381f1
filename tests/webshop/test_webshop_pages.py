import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from selfsuite_dagster.records.candidate import Outcome
from selfsuite_dagster.worlds.programs import InvalidAction
from selfsuite_dagster.worlds.webshop import truth
from tests.support.webshop import listing, webshop, write_catalogue

SHIRT = listing("SHIRT", "Linen Shirt", "fashion", "$10.00 - $1,200.00", Size=["S/M ", "Tall [new]"], Color=["Red"])
LAMPS = [listing(f"LAMP{number}", f"Model{number} Lamp") for number in range(60)]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    return webshop(write_catalogue(folder / "data", [SHIRT, *LAMPS]), folder, max_steps=12)


def after(shop, *actions, task="LAMP0"):
    episode = shop.start(next(each for each in shop.tasks() if each.cluster == task))
    for action in actions:
        episode.step(action)
    return episode


def test_results_come_ten_to_a_page_and_fifty_in_all(shop):
    pages = [after(shop, "search[LAMPS]", *["click[Next >]"] * turns).observation for turns in range(6)]
    hits = [[link for link in page["clickables"] if link.startswith("lamp")] for page in pages]
    assert [len(each) for each in hits] == [10, 10, 10, 10, 10, 0]
    assert len({link for each in hits for link in each}) == 50
    assert pages[1]["text"].startswith("Back to Search [SEP] Page 2 (Total results: 50) [SEP] < Prev [SEP] Next >")
    assert "< prev" not in pages[0]["clickables"]
    assert after(shop, "search[lamps]", "click[next >]", "click[< prev]").observation == pages[0]


def test_the_best_match_comes_first(shop):
    assert "Next > [SEP] LAMP7 [SEP] Model7 Lamp [SEP] $12.5" in after(shop, "search[lamp model7]").observation["text"]


def test_an_item_page_reads_as_upstreams(shop):
    assert after(shop, "search[shirt]", "click[SHIRT]").observation["text"] == (
        "Back to Search [SEP] < Prev [SEP] size [SEP] s | m [SEP] tall [new] [SEP] color [SEP] red [SEP] Linen Shirt "
        "[SEP] Price: $10.0 to $1200.0 [SEP] Rating: N.A. [SEP] Description [SEP] Features [SEP] Reviews [SEP] Buy Now"
    )


def test_options_outlast_a_detail_page_but_not_the_results(shop):
    choosing = ["search[shirt]", "click[shirt]", "click[s | m]", "click[tall [new]]", "click[features]"]
    assert after(shop, *choosing).observation["text"].endswith("First point [SEP] Second point")
    kept = after(shop, *choosing, "click[< prev]", "click[buy now]")
    assert kept.done and kept.end_state() == {"asin": "SHIRT", "options": {"size": "tall [new]"}}
    dropped = after(shop, *choosing, "click[< prev]", "click[< prev]", "click[shirt]", "click[buy now]")
    assert dropped.end_state() == {"asin": "SHIRT", "options": {}}


@pytest.mark.anyio
async def test_the_last_page_is_the_same_whatever_the_reward(shop):
    pages, rewards = [], []
    for task in ("LAMP7", "SHIRT"):
        episode = after(shop, "search[model7]", "click[lamp7]", "click[buy now]", task=task)
        pages.append({**episode.observation, "instruction": ""})
        attempt = Outcome(task=f"{task}-0", end_state=episode.end_state()).as_attempt()
        rewards.append(await truth.load(shop).reward(attempt, None))
    assert rewards == [1, 0]
    assert pages[0] == pages[1]


@pytest.mark.anyio
async def test_useless_actions_change_nothing_and_run_out_the_steps(shop):
    useless = ["click[buy now]", "click[lamp1]", "search[]", "think[hm]", "", "click[search]"]
    assert after(shop, *useless).observation == after(shop).observation
    episode = after(shop, *useless, *useless)
    assert episode.done
    assert await truth.load(shop).reward(Outcome(task="LAMP0-0", end_state=episode.end_state()).as_attempt(), None) == 0


@pytest.mark.parametrize("keywords", ["secret finish", "<a> secret finish", "pool:source", "*", "the"])
def test_a_search_has_no_syntax_and_finds_no_hidden_attribute(shop, keywords):
    assert "Total results: 0" in after(shop, f"search[{keywords}]").observation["text"]


@pytest.mark.parametrize("action", [None, float("nan"), ["search[x]"], "search[" + "x " * 5000 + "]"])
def test_what_is_no_action_is_refused(shop, action):
    with pytest.raises(InvalidAction):
        after(shop, action)


@given(st.data())
def test_no_walk_through_the_shop_fails_or_shows_an_attribute(shop, data):
    episode = after(shop)
    while not episode.done:
        clicks = [f"click[{link}]" for link in episode.observation["clickables"]]
        episode.step(data.draw(st.sampled_from(["search[shirt lamp]", *clicks]) | st.text().map("search[{}]".format)))
        assert "secret" not in json.dumps(episode.observation)
