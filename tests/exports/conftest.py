import pytest

from tests.exports.awkward import build


@pytest.fixture(scope="package")
def workspace(tmp_path_factory):
    return build(tmp_path_factory.mktemp("awkward"))


@pytest.fixture(scope="package")
def exported(workspace, tmp_path_factory):
    """The export of all formats under a protocol, made once."""
    made = {}

    def get(split=None):
        if split not in made:
            made[split] = workspace.export(tmp_path_factory.mktemp("export"), name="mine", split=split)
        return made[split]

    return get
