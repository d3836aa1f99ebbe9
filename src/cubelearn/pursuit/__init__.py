"""The default learner: a sparse spectrum from any distribution."""
