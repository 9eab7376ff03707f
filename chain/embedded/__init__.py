"""The embedded chain: eth-tester on py-evm, kept in one SQLite file and spoken to in JSON-RPC."""
