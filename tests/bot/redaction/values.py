"""Made-up secrets, and strategies for the values that an agent can send."""

import base64
import random
import textwrap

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

BODY = "Zq7" + "Lm2Xw9Rt4" * 4
TOKENS = [
    *(
        prefix + BODY
        for prefix in ("xox" + "b-12-", "gh" + "p_", "sk" + "-", "sk" + "_live_", "AI" + "za")
    ),
    "xox" + "b-1234567890-abcdefghijklmnopqrstuvwx",
    "gh" + "p_" + "a" * 36,
    "AK" + "IA" + "Q7" * 8,
    ".".join(["ey" + "J" + BODY, "ey" + "J" + BODY, BODY]),
]
BEGIN, END = (f"-----{edge} RSA PRIVATE" + " KEY-----" for edge in ("BEGIN", "END"))
CARD = "4111" + "1111" * 3


def key_lines(seed):
    chance = random.Random(seed)
    return textwrap.wrap(base64.b64encode(chance.randbytes(600 + seed)).decode(), 64)
