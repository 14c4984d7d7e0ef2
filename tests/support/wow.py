"""The example that maps an agent's tools to saves."""

import knockon
from tests.support.folders import EXAMPLES

CONFIG = EXAMPLES / "wow" / "knockon.toml"
PROGRAM = knockon.load([], config=CONFIG, cache=False)
