import random

import pytest

from bench.quality.suites import SUITES


@pytest.mark.parametrize("name", SUITES)
def test_every_generated_question_is_answered(name, model, memory, tmp_path):
    checks = SUITES[name](memory, random.Random(7), tmp_path)
    assert checks
    assert all(checks), checks
