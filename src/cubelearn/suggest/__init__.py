"""What to try next: the best inputs that a model was not fitted on."""
