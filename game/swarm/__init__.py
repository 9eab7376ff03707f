"""The swarm's round: who uploads, and at what power and clock."""
