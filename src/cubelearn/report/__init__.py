"""Plots and pages of models and explanations."""
