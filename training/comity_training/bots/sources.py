"""Which accounts a run trains on, and which it is measured on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from comity.errors import BadInput
from comity_training.bots.accounts import LabelledAccounts, load_public
from comity_training.data.split import fold

_FEWEST_TO_TRAIN = 8


@dataclass(frozen=True)
class Data:
    """`public` and `own` say whose labels the training accounts carry, for the model card."""

    train: LabelledAccounts
    test: LabelledAccounts
    public: bool
    own: bool

    def __post_init__(self) -> None:
        for part, accounts, fewest in (
            ("training", self.train, _FEWEST_TO_TRAIN),
            ("test", self.test, 1),
        ):
            humans, bots = np.bincount(accounts.labels, minlength=2)
            if min(humans, bots) < fewest:
                raise BadInput(
                    f"the {part} accounts hold {bots} bots and {humans} humans, and need at least "
                    f"{fewest} of each; label more, or add the public ones with --data"
                )


def split_accounts(data_dir: Path | None, own: LabelledAccounts | None) -> Data:
    """The paper's split, or fold 0 of one's own accounts as the test set.

    Given both, the public training accounts join one's own, apart from any that are in both.
    """
    if own is None:
        if data_dir is None:
            raise BadInput("give --data with the public accounts, --own with your file, or both")
        return Data(load_public(data_dir, "train"), load_public(data_dir, "test"), True, False)
    held_out = np.array([fold(login.lower()) == 0 for login in own.logins], dtype=bool)
    train = own.take(~held_out)
    if data_dir is not None:
        public, mine = load_public(data_dir, "train"), {login.lower() for login in own.logins}
        train += public.take([login.lower() not in mine for login in public.logins])
    return Data(train, own.take(held_out), public=data_dir is not None, own=True)
