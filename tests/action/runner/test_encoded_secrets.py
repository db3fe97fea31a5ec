"""A secret is masked in the forms in which programs print it."""

import json
from base64 import b64encode
from urllib.parse import quote_plus

import pytest

from truegreen_action.runner.masking import Masker

SECRET = 'correct "horse"/battery'


@pytest.mark.parametrize(
    "encode",
    [
        quote_plus,
        json.dumps,
        lambda text: text.encode().hex(),
        *(
            lambda text, user=user: b64encode(f"{user}:{text}!".encode()).decode()
            for user in ("a", "ab", "abc")
        ),
    ],
)
def test_an_encoded_secret_is_masked(encode):
    mask = Masker({"DB_PASSWORD": SECRET}).mask
    assert "***" in mask(encode(SECRET))
    assert len(mask(encode(SECRET))) < 15
    assert mask(encode("an ordinary text")) == encode("an ordinary text")
