"""From a surveyed table to a scored model. The estimators and the commands both fit here, with no scikit-learn."""
