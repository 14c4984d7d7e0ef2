"""How long a warm call to `knockon mcp` takes, from the SDK's client over standard input and output.

python -m tests.benchmarks.agent_latency [--rows N | --export PATH]

The server holds examples/fourth-asset, with N further assets in its state. The action sets off two rules and three
saves. With --export it holds that export and no state, and an incident is resolved.
Exits with 1 if the median prediction takes 50 ms or more.
"""

import argparse
import asyncio
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from mcp import Client, StdioServerParameters

EXAMPLE = Path(__file__).parents[2] / "examples" / "fourth-asset"
ACTION = "update u_asset HSM-1 set holder=bo"
EXPORT_ACTION = "update incident INC0010001 set state=6"
REPEATS = 100
TARGET_MS = 50


async def medians(files, action, expected):
    calls = {"predict": {"actions": [action]}, "check_action": {"action": action}}
    server = StdioServerParameters(command=sys.executable, args=["-m", "knockon", "mcp", *map(str, files)])
    async with Client(server) as client:

        async def milliseconds(tool):
            started = time.perf_counter()
            result = await client.call_tool(tool, calls[tool])
            assert expected in result.content[0].text, result.content
            return (time.perf_counter() - started) * 1000

        await milliseconds("predict")
        return {tool: statistics.median([await milliseconds(tool) for _ in range(REPEATS)]) for tool in calls}


def example_medians(rows):
    state = json.loads((EXAMPLE / "state.json").read_text())
    state["u_asset"] += ({"sys_id": f"{n:032x}", "tag": f"SPARE-{n}", "level": "1"} for n in range(rows))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "state.json"
        path.write_text(json.dumps(state))
        files = [EXAMPLE / "export", "--state", path, "--invariants", EXAMPLE / "policy.inv"]
        return asyncio.run(medians(files, ACTION, "refuse"))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--export", type=Path)
    options = parser.parse_args()
    if options.export:
        results = asyncio.run(medians([options.export], EXPORT_ACTION, "verdict"))
    else:
        results = example_medians(options.rows)
    for tool, median in results.items():
        print(f"{tool}: median {median:.1f} ms of {REPEATS} calls")
    return int(results["predict"] >= TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
