import socket

import pytest

import pseudoipd as ipd
from pseudoipd.explorer.hosts.app import serve


def test_a_missing_file_is_reported_before_anything_is_served(tmp_path):
    with pytest.raises(ipd.DataError, match="no file"):
        serve(str(tmp_path / "absent.csv"), open_browser=False)


def test_a_port_in_use_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ipd.PseudoIPDError, match="Port"):
        serve(port=taken.getsockname()[1], open_browser=False)
