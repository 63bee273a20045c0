"""Running a console script in the test's own process."""

import json
import sys
from typing import NamedTuple

import pytest


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


def run_main(main, arguments, capsys):
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
        patch.setattr(sys, "argv", ["comity", *map(str, arguments)])
        main()
    return Run(ended.value.code, *capsys.readouterr())
