"""Recomputes every payment of a task from chain data alone. Start at `run.audit`.

Nothing here imports the arithmetic, hashing or encoding of the client that made the payments, so
a mistake there cannot hide itself here.
"""
