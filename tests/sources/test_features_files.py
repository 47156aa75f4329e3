import json

import polars as pl
import pytest

from fewlabels import InputError, read_items


@pytest.mark.parametrize(
    ("said", "message"),
    [
        (json.dumps({"format": 99}), "has format 99.*Upgrade"),
        ('{"recipe": {}, "na', "is damaged"),
        ("[]", "is damaged"),
        (json.dumps({"recipe": 3, "named": True}), "is damaged"),
        (json.dumps({"recipe": {}, "named": True, "images": [{"kind": "images"}]}), "is damaged"),
    ],
)
def test_a_newer_or_damaged_features_file_is_refused(said, message, tmp_path):
    pl.DataFrame({"id": ["a", "b"], "size": [1, 3]}).write_parquet(tmp_path / "f.parquet", metadata={"fewlabels": said})
    with pytest.raises(InputError, match=rf"f\.parquet {message}"):
        read_items(tmp_path / "f.parquet")
