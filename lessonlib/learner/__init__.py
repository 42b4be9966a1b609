"""What a learner works with: checks, progress, and a working copy that updates keep safe."""
