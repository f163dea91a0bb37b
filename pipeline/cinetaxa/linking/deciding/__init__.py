"""Step 4: turn the scores into confidences, and give each film at most one link."""
