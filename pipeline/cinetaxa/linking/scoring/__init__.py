"""Step 3: score each pair of a catalogue film and a candidate, in log odds."""
