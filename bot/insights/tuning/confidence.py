"""The upper confidence bound on a share, from how often something was seen in a sample."""

from math import exp, lgamma, log, log1p


def upper_bound(seen: int, tried: int, alpha: float) -> float:
    """Clopper and Pearson's upper bound, which is too low with a chance of at most `alpha`.

    It is exact, so it holds for few trials and for none seen, where a normal curve gives zero.
    """
    if seen >= tried:
        return 1.0
    low, high = seen / tried, 1.0
    while high - low > 1e-9 * high:
        middle = (low + high) / 2
        if _chance_of_at_most(seen, tried, middle) > alpha:
            low = middle
        else:
            high = middle
    return high


def _chance_of_at_most(seen: int, tried: int, share: float) -> float:
    """The binomial tail, for a share above seen / tried, where its terms only shrink."""
    ways = lgamma(tried + 1) - lgamma(seen + 1) - lgamma(tried - seen + 1)
    total = term = exp(ways + seen * log(share) + (tried - seen) * log1p(-share))
    while term > total * 1e-15:
        term *= seen * (1 - share) / ((tried - seen + 1) * share)
        total += term
        seen -= 1
    return total
