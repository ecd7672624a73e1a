"""Any flags and any settings file give settings or an error of ours."""

import json
import os
from dataclasses import asdict
from unittest.mock import patch

import pytest
from hypothesis import example, given, settings, strategies as st

from pata.cli._main import main
from pata.experiments._presets import resolve
from pata.experiments._settings import SPELLINGS

pytestmark = pytest.mark.filterwarnings("ignore::pata.PataWarning")
fuzz = settings(
    derandomize=True, deadline=None, max_examples=int(os.environ.get("PATA_EXAMPLES", "50"))
)

WORDS = ["", "true", "final", "opt", "thesis", "mjcf", "reacher", "mi", "random", "null", "--"]
WORDS += ["0", "1", "2", "-1", "0.5", "nan", "1e999", "9" * 400, "[[1,2]]", "[[]]", "[1,[2]]", "{}"]
WORDS += ["a=0:1", "a=1:2:log", "a=0,5:1", "=", "a=:", ".", "x" * 300, "0-2", "~nobody-here/x"]
names = st.sampled_from(sorted(SPELLINGS)) | st.sampled_from(["vary", "controls", "mjcf", "seeds"])
texts = st.sampled_from(WORDS) | st.text("ab1.,:=-[] é\0", max_size=6)
values = st.recursive(
    texts.map(json.dumps)
    | st.sampled_from(["0", "1", "2", "0.5", "-inf", "nan", "true", "2020-01-01", "9" * 400]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | inner.map(lambda item: f"{{a = {item}}}")
    ),
    max_leaves=4,
)
commands = st.sampled_from(["run", "sweep"])


class AcceptedError(Exception):
    """Ends the command where its work would begin."""


def accept(chosen):
    """What is accepted can be stored, and means the same when it is given again."""
    assert resolve(json.loads(json.dumps(asdict(chosen), allow_nan=False)), quiet=True) == chosen
    raise AcceptedError


def parse(words):
    with (
        patch("pata.experiments._run.make_system", accept),
        patch("pata.experiments._sweep.make_system", accept),
    ):
        try:
            assert main([*words, "--out", "never-made"]) == 2
        except AcceptedError:
            return


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz") / "settings.toml"


@fuzz
@given(
    commands,
    st.lists(
        st.tuples(st.sampled_from(["--{} {}", "--{}={}", "{}={}", "-{} {}"]), names, texts),
        max_size=2,
    ),
)
@example("run", [("--{}={}", "budget", "--")])
def test_any_flags(command, flags):
    words = [form.format(name, text.replace("\0", "")) for form, name, text in flags]
    parse([command, *(word for flag in words for word in flag.split(" ", 1))])


@fuzz
@given(commands, st.dictionaries(names, values, max_size=2), st.just(b"") | st.binary(max_size=4))
def test_any_file(path, command, content, tail):
    path.write_bytes(
        "".join(f"{key} = {value}\n" for key, value in content.items()).encode() + tail
    )
    parse([command, "--settings", str(path)])
