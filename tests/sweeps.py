"""Divides a test's cases between `make test` and `make test-slow`."""

import pytest


def slow_except(cases, *quick):
    """For `parametrize`: all the cases, of which all but the quick ones are marked slow."""
    cases = list(cases)
    assert quick and all(case in cases for case in quick), f"{quick} must be among {cases}"
    return [
        case if case in quick else pytest.param(*(case if isinstance(case, tuple) else [case]), marks=pytest.mark.slow)
        for case in cases
    ]
