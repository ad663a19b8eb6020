import pytest

from foamwright_service.cli.entry import main
from tests.client.fixtures import client, folder, gateway  # noqa: F401


@pytest.fixture
def command(capsys, monkeypatch, tmp_path):
    """Runs `foamwright` in this process, in an empty folder. Gives what it printed."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments, status=0):
        with pytest.raises(SystemExit) as caught:
            main(list(map(str, arguments)))
        printed = capsys.readouterr()
        assert caught.value.code == status, printed.err
        return printed

    return command
