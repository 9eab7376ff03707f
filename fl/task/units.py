"""Wei, for people to read."""

WEI_PER_ETHER = 10**18


def ether(wei: int, places: int = 6) -> str:
    """Wei as ether, cut to `places` decimals. An amount that this would hide gets all 18."""
    whole, fraction = divmod(wei, WEI_PER_ETHER)
    digits = f"{fraction:018d}"
    is_tiny = 0 < wei < 10 ** (20 - places)
    return f"{whole:,}.{digits.rstrip('0') if is_tiny else digits[:places]}"
