"""The data market: a Stackelberg game between UAVs and ground users."""
