"""What a workspace keeps on disk: its state, its snapshots and the cached results of stages."""
