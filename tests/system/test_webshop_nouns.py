import json

import pytest

from selfsuite_dagster.worlds.webshop import truth
from tests.support.shared import shared
from tests.support.webshop import webshop


@pytest.mark.anyio
async def test_without_a_file_of_nouns_spacy_finds_the_same_ones(tmp_path):
    pytest.importorskip("en_core_web_sm", reason="needs spaCy's model: see .ci/services/spacy.sh")
    for name in ("items_shuffle_1000.json.gz", "items_ins_v2_1000.json"):
        (tmp_path / name).symlink_to(shared(f"data/webshop/{name}"))
    scorer = truth.load(webshop(".", tmp_path))
    recorded = json.loads(shared("data/webshop/title_nouns.json").read_text())

    assert {asin: list((await scorer.item(asin)).nouns) for asin in recorded} == recorded
    assert scorer.fingerprint("any") != truth.load(webshop(shared("data/webshop"), tmp_path)).fingerprint("any")
