"""`python -m comity`."""

from comity.signals import exit_on_sigterm_as_pid_1

exit_on_sigterm_as_pid_1()

from comity.cli import main  # noqa: E402

main()
