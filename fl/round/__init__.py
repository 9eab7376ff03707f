"""One round off the chain: the fleet's work, the committee's verdict, and the turns taken."""
