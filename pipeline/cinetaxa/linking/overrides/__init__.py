"""The user's link overrides, and the constraints that they put on deciding."""
