import shutil

import pytest

from tiktok_mobile.errors import StudyError
from tiktok_mobile.study.data_request import request_data


def test_an_account_that_the_sandbox_does_not_know_gets_no_export(relapse_copy, tmp_path):
    shutil.rmtree(relapse_copy / "sandbox")
    with pytest.raises(StudyError, match="never signed in"):
        request_data(relapse_copy, "baseline", tmp_path / "export.json")
    assert not (tmp_path / "export.json").exists()
