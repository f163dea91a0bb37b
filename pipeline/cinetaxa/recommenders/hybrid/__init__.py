"""The default model: what a user rates next, learned from ratings, time and what films are about."""
