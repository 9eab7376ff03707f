"""Wei, for people to read."""

ETHER_DIGITS = 18


def ether(wei: int, places: int = 6) -> str:
    """Wei as ether, rounded to `places` decimals. An amount that this would hide gets them all."""
    if 0 < wei < 10 ** (ETHER_DIGITS + 2 - places):
        return f"0.{wei:018d}".rstrip("0")
    step = 10 ** (ETHER_DIGITS - places)
    whole, fraction = divmod((wei + step // 2) // step, 10**places)
    return f"{whole:,}.{fraction:0{places}d}"
