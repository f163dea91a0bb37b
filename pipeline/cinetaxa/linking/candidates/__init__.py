"""Step 2, blocking: find the few films of a source that are worth comparing with a catalogue film."""
