"""Thin scikit-learn classes: validate, binarise, call a learner."""
