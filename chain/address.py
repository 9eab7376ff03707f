"""Addresses as people type them."""

from eth_utils.address import is_checksum_formatted_address, is_hex_address, to_checksum_address

from .. import InputError


def parse_address(text: str) -> str:
    """The address with its EIP-55 capitals. If `text` has mixed case, it must have those."""
    digits = text.strip()
    if not is_hex_address(digits):
        raise InputError(f"{text!r} is not an address. Give 0x and 40 hexadecimal digits.")
    address = to_checksum_address(digits)
    if is_checksum_formatted_address(digits) and digits[-40:] != address[-40:]:
        raise InputError(
            f"{digits} fails its checksum, so a digit is probably mistyped. Copy it again."
        )
    return address
