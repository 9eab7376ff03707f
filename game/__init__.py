"""The two optimisation problems: the data market and the swarm's round."""
