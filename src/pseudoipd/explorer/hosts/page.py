"""What each tab's kernel runs."""

import json
import os
import warnings

from IPython.display import display

from pseudoipd.errors import PseudoIPDWarning
from pseudoipd.explorer import explore
from pseudoipd.explorer.hosts.app import LAUNCH


def show() -> None:
    # The panel lists every trial that is set aside, and the page has nowhere else to print.
    warnings.simplefilter("ignore", PseudoIPDWarning)
    launch = json.loads(os.environ[LAUNCH])
    explorer = explore(launch["source"], **launch["settings"])
    explorer.add_class("ipd-whole-page")
    display(explorer._repr_mimebundle_(), raw=True)
