"""The BIMBAS paper's study of a bot model: which features it needs, and where it errs."""
