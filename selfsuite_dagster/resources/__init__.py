"""What assets are given: the model, the worlds, ground truth and the store."""
