"""The agent, the simulated customer, and the attempts that they make together."""
