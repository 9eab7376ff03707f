"""The task contract: Solidity source, compiled artifact and build script."""
