import subprocess

import pytest

from tests.support.servers import fetched
from tests.support.stack import CHECKOUT


@pytest.mark.opt_in
def test_actionlint_accepts_the_workflows():
    shellcheck = fetched("shellcheck") / "bin/shellcheck"
    command = [fetched("actionlint") / "bin/actionlint", "-shellcheck", shellcheck]
    subprocess.run(command, cwd=CHECKOUT, check=True)
