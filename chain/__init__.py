"""The chain: embedded or external, the contract's client, keys and the audit."""
