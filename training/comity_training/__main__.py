"""`python -m comity_training`."""

from comity_training.cli import main

main()
