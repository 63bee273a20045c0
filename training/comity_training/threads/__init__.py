"""Training the models of whole conversations."""
