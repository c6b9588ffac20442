"""A template as a pin, ready to paste into the configuration."""

import math
import re

import yaml

from logsim.rules.words import SLOT_PATTERN


def pin_yaml(template: str) -> str:
    """The pin is named after the template's first words."""
    words = re.findall(r"[^\W\d_]+", re.sub(SLOT_PATTERN, " ", template).lower())
    pin = {"_".join(words[:4])[:40] or "my_pin": {"match": [template.replace("${", "$${")]}}
    return yaml.safe_dump({"mining": {"pinned": pin}}, allow_unicode=True, width=math.inf)
