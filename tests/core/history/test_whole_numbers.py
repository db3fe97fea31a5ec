import pytest

from truegreen_core.history.recording import UnrecordableError, work_event


def test_a_whole_number_with_a_decimal_point_is_that_number():
    def recorded(tokens):
        usage = {"model": "m", "input_tokens": tokens}
        return work_event({"type": "validate", "task_ref": "t", "usage": usage})

    assert recorded(12000.0).model_dump_json() == recorded(12000).model_dump_json()
    with pytest.raises(UnrecordableError, match="input_tokens"):
        recorded(12000.5)
