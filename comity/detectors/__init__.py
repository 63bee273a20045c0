"""From the scores of models to the labels that callers see."""
