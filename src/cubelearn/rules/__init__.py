"""Learners of models that a person can read: lists, trees and sums of rules."""
