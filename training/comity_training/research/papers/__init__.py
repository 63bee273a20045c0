"""The methods and experiments of the incivility paper and of ToxiCR."""
