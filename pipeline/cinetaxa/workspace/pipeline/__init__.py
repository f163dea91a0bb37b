"""The commands that change a workspace: they run the stages, ask the gate, and commit what passes."""
