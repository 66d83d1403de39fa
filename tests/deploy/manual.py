"""The snippets of docs/deployment.md, so that tests run what people will paste."""

import re

from tests.support.stack import CHECKOUT


def snippet(containing):
    page = (CHECKOUT / "docs/deployment.md").read_text()
    blocks = re.findall(r"^```\w*\n(.*?)^```", page, re.M | re.S)
    (block,) = (block for block in blocks if containing in block)
    return block
