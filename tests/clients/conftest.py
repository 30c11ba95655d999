import os

import pytest

from tests.support.real_client import Client, obstacle
from tests.support.user import User


@pytest.fixture(scope="session")
def clients_can_run():
    if reason := obstacle():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def start(clients_can_run, tmp_path):
    """Gives a client and its user. With a config, even an empty one, guardhook is installed."""

    def start(agent, config=""):
        client = Client(agent, tmp_path)
        user = User(client.home, client.project)
        if config is not None:
            user.run("install", "--agent", agent, *(user.configure(config) if config else ()))
        return client, user

    return start
