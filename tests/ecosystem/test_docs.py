"""The examples that need other libraries run."""

import pytest

from ..test_docs import DOCS, NEED_OTHER_LIBRARIES, run_examples


@pytest.mark.parametrize("page", NEED_OTHER_LIBRARIES)
def test_a_pages_examples(page):
    run_examples(DOCS / page)
