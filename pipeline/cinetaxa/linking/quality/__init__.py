"""Checking links: the review queue for our own, and the audit of someone else's."""
