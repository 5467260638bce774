import pytest

# So that a failure in a helper shows its values too.
pytest.register_assert_rewrite(f"{__name__}.checks", f"{__name__}.steps")
