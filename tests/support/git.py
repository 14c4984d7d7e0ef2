"""A git repository in the working folder, whose `app` folder is an export."""

import subprocess

from tests.support.command_line import write_folder
from tests.support.orders import TABLES


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    return subprocess.run(["git", *identity, *arguments], capture_output=True, check=True).stdout


def commit(*rules):
    git("init", "--initial-branch", "main")
    git("add", write_folder("app", TABLES, *rules))
    git("commit", "--message", "Change the rules")
