"""A git repository in the working folder, whose `app` folder is an export."""

import os
import subprocess

from tests.support.command_line import write_folder
from tests.support.orders import TABLES


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    return subprocess.run(["git", *identity, *arguments], env=environment, capture_output=True, check=True).stdout


def commit(*rules):
    git("init", "--initial-branch", "main")
    git("add", write_folder("app", TABLES, *rules))
    git("commit", "--message", "Change the rules")
