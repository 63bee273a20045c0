"""Putting the service together and running it: as BentoML services, and as `comity serve`."""

from comity.signals import exit_on_sigterm_as_pid_1

# Here, because both `comity serve` and `bentoml serve` get here before the slow imports.
exit_on_sigterm_as_pid_1()
