"""A scenario as a test of the Automated Test Framework, written in Fluent."""

import re

from knockon.ir.schema import Schema
from knockon.workbench.reproduction.scenario import Scenario
from knockon.workbench.reproduction.script import atf_step_script, indented, literal, opening


def fluent_test(scenario: Scenario, schema: Schema) -> str:
    finding = scenario.finding
    key = f"knockon_{finding.fingerprint}"
    script = re.sub(r"[\\`]|\$(?=\{)", r"\\\g<0>", atf_step_script(scenario, schema))
    description = f"For a non-production instance. It passes while the instance does as predicted: {finding.message}"
    return "\n".join(
        [
            *opening(scenario),
            "import { Test } from '@servicenow/sdk/core'",
            "",
            "Test(",
            "    {",
            f"        $id: Now.ID['{key}'],",
            f"        name: {literal(f'knockon: {finding.code} {finding.fingerprint}')},",
            f"        description: {literal(description)},",
            "    },",
            "    (atf) => {",
            "        atf.server.runServerSideScript({",
            f"            $id: Now.ID['{key}_save'],",
            "            jasmineVersion: '3.1',",
            "            script: `",
            *indented(script.split("\n"), 4),
            "            `,",
            "        })",
            "    }",
            ")",
        ]
    )
