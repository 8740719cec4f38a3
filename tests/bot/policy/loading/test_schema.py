"""The policy's reference pages and its published schema agree with the code."""

import json
import re
from pathlib import Path

import jsonschema
import pytest
import yaml

from bot.policy.loading import check_policy, policy_schema
from tests.bot.policy.samples import FULL, POLICY, edited

DOCS = Path(__file__).parents[4] / "docs"
NAMES = ("policy", "conditions", "routes", "policy-changes")
PAGE = "".join((DOCS / f"{name}.md").read_text(encoding="utf-8") for name in NAMES)


def test_the_published_schema_is_current():
    published = json.loads((DOCS / "policy.schema.json").read_text())
    assert published == policy_schema(), "run: signoff policy schema > docs/policy.schema.json"


def test_the_page_has_a_row_for_every_key():
    schema = policy_schema()
    keys = {key for part in (schema, *schema["$defs"].values()) for key in part["properties"]}
    assert keys - set(re.findall(r"(?m)^\| `(\w+)`", PAGE)) == set()


@pytest.mark.parametrize(
    "text", [POLICY, FULL, *re.findall(r"(?s)```yaml\n(.*?)```", PAGE)], ids=lambda t: t[:20]
)
def test_each_example_loads_cleanly_and_fits_the_schema(text, tmp_path):
    (tmp_path / "p.yml").write_text(text, encoding="utf-8")
    assert check_policy(tmp_path / "p.yml").warnings == ()
    jsonschema.validate(yaml.safe_load(text), policy_schema())


@pytest.mark.parametrize("slip", [("30m", "30"), ("quorum: 2", "qourum: 2"), ("allow\n", "yes\n")])
def test_the_schema_lets_an_editor_mark_slips(slip):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(edited(*slip)), policy_schema())
