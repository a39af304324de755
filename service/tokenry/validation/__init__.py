"""Checking requests against the contract, with no need of a server."""
