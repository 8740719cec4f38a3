"""Strategies for the values that an agent can send."""

from hypothesis import strategies as st

TEXT = st.text(max_size=12) | st.text(' \n\r\t:"-│a7', max_size=8)
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**63), 2**64)
    | st.floats(allow_nan=False, allow_infinity=False)
    | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=6,
)
