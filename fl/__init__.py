"""Learning, the task that joins it to the game and the chain, and experiments."""
