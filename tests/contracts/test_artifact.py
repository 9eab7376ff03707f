import json

from uavchain.chain import abi
from uavchain.chain.artifact import load_artifact
from uavchain.contracts import build

CODE_SIZE_LIMIT = 24_576  # EIP-170


def test_the_shipped_artifact_is_what_the_sources_compile_to():
    shipped = json.loads(build.ARTIFACT.read_text(encoding="utf-8"))
    assert shipped == build.build(), "stale: run `python -m uavchain.contracts.build`"


def test_the_code_fits_on_ethereum():
    assert len(load_artifact().runtime_code) <= CODE_SIZE_LIMIT


def test_every_error_has_a_sentence_that_uses_its_fields():
    errors = [entry for entry in load_artifact().abi if entry["type"] == "error"]
    assert {error["name"] for error in errors} == set(abi.SENTENCES)
    for error in errors:
        data = abi.topic(error["name"])[:4] + bytes(32 * len(error["inputs"]))
        assert f"refused with {error['name']}: " in str(abi.decode_error(data))
        assert abi.SENTENCES[error["name"]].count("{") == len(error["inputs"])


def test_the_lock_file_names_no_registry():
    assert '"resolved"' not in (build.FOLDER / "package-lock.json").read_text(encoding="utf-8")
