import json
from types import SimpleNamespace

import pytest
from hypothesis import HealthCheck, settings

from luckiest._cli import main

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


@pytest.fixture
def save(tmp_path):
    def save(content, name="returns.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(path)

    return save


@pytest.fixture
def cli(capsys):
    """Runs the command in this process. Text arguments are split at spaces; lists are not."""

    def cli(*parts):
        words = [
            word for part in parts for word in (part.split() if isinstance(part, str) else part)
        ]
        status = main(words)
        out, err = capsys.readouterr()
        data = json.loads(out, parse_constant=pytest.fail) if "--json" in words and out else None
        return SimpleNamespace(status=status, out=out, err=err, json=data)

    return cli


@pytest.fixture
def article(cli, save):
    return lambda case: save(cli("example", case).out, f"{case}.csv")
