import signal
import socket
import sys
import urllib.request
from pathlib import Path

import psutil
import pytest
from explorer.rig import PATIENCE, eventually, stand_alone

import pseudoipd as ipd
from pseudoipd.explorer.hosts.app import serve


def test_a_missing_file_is_reported_before_anything_is_served(tmp_path):
    with pytest.raises(ipd.DataError, match="no file"):
        serve(str(tmp_path / "absent.csv"), open_browser=False)


def test_a_port_in_use_is_reported():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(ipd.PseudoIPDError, match="Port"):
        serve(port=taken.getsockname()[1], open_browser=False)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signals")
@pytest.mark.parametrize(("stop", "while_loading"), [(signal.SIGINT, True), (signal.SIGTERM, False)])
def test_it_serves_with_a_long_temporary_folder_and_leaves_nothing_behind(stop, while_loading, tmp_path):
    scratch = tmp_path / ("long-" * 10)
    scratch.mkdir()
    sheet = ipd.example("calcium_weight").save(tmp_path / "τ données.csv")
    with stand_alone(tmp_path, str(sheet), TMPDIR=str(scratch), PYTHONIOENCODING="cp1252") as server:
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        page = direct.open(server.address)
        if not while_loading:
            assert "widget-view" in page.read().decode()
        [kernel] = eventually(psutil.Process(server.process.pid).children)
        folder = Path(
            eventually(lambda: kernel.environ().get("PSEUDOIPD_LAUNCH") and kernel.environ())["TMPDIR"]
        )
        assert folder.stat().st_mode & 0o077 == 0
        server.process.send_signal(stop)
        assert server.process.wait(PATIENCE) == 0
        assert server.printed().splitlines()[2:] == []
    assert not kernel.is_running()
    assert not folder.exists()
    assert list(scratch.iterdir()) == []
