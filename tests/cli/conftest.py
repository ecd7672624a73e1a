import pytest

from pata.cli._main import main
from sheets import write


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def tell(capsys):
    """Writes a sheet and tells it to s.pata. Returns the warnings or the error."""

    def tell(rows, *flags, name="runs.csv", status=0):
        assert main(["tell", "s.pata", write(rows, name), *flags]) == status
        return capsys.readouterr().err

    return tell
