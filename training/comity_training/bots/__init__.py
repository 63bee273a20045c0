"""Training bot models by the method of the BIMBAS paper."""
