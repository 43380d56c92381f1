"""Small catalogues of made-up products, in upstream's layout."""

import json
from pathlib import Path

from selfsuite_dagster.experiment.world import WorldSettings
from selfsuite_dagster.worlds.webshop.world import Options, load


def listing(asin, name, category="garden", pricing="$12.50", **options):
    return {
        "asin": asin,
        "name": name,
        "full_description": f"All about the {name}.",
        "small_description": ["First point", "Second point"],
        "customization_options": {key: [{"value": value} for value in values] for key, values in options.items()} or "",
        "pricing": pricing,
        "category": category,
        "query": name.split()[-1],
        "product_category": f"Shop \u203a {category} \u203a {name.split()[-1]}",
    }


def write_catalogue(folder, listings, attribute="secret finish"):
    """Every product has a goal, which asks for the attribute."""
    annotations = {
        each["asin"]: {
            "attributes": [attribute],
            "instruction": f"Find me a {each['query']}",
            "instruction_attributes": [attribute],
        }
        for each in listings
    }
    nouns = {each["asin"]: each["name"].lower().split() for each in listings}
    folder.mkdir(exist_ok=True)
    for name, value in {"items_shuffle": listings, "items_ins_v2": annotations, "title_nouns": nouns}.items():
        (folder / f"{name}.json").write_text(json.dumps(value))
    return folder


def webshop(data, folder, max_steps=None, **options):
    return load(Options(data=data, **options), WorldSettings(kind="webshop", max_steps=max_steps), Path(folder))
