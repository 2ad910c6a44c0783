"""Voilà, set up to run this interpreter and to keep the page from contacting any other machine."""

import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from traitlets import default
from traitlets.config import Config
from voila.app import Voila

from pseudoipd.explorer import STATIC

_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"


class _ThisInterpreter(KernelSpecManager):
    """Ignores registered kernels, any of which may lack this package."""

    @default("kernel_dirs")
    def _no_kernel_dirs(self) -> list[str]:
        return []


def _set_xsrf_cookie(handler: Any, **_: object) -> None:
    """Voilà sets none, and then refuses its own page's request to end the kernel on leaving."""
    handler.xsrf_token  # noqa: B018 - reading it sets the cookie


class Server(Voila):
    """Serves one notebook behind a token."""

    announce: Callable[[str], None]

    @classmethod
    def run(cls, notebook: Path, host: str, port: int, token: str, announce: Callable[[str], None]) -> None:
        """Serve until interrupted, calling `announce` with the full address once it answers."""
        config = Config()
        config.VoilaConfiguration.kernel_spec_manager_class = _ThisInterpreter
        config.VoilaConfiguration.allow_template_override = "NO"
        config.VoilaConfiguration.prelaunch_hook = _set_xsrf_cookie
        # Unlike a loopback port, a socket in a private folder is closed to the machine's other users.
        config.KernelManager.transport = "tcp" if sys.platform == "win32" else "ipc"
        server = cls(
            config=config,
            notebook_path=str(notebook),
            ip=host,
            port=port,
            port_retries=0,
            token=token,
            log_level=logging.ERROR,
            tornado_settings={
                "headers": {"Content-Security-Policy": _POLICY},
                "allow_remote_access": False,
                "ws_ping_interval": 0,
            },
        )
        server.announce = announce
        logging.getLogger("tornado.access").setLevel(logging.ERROR)
        server.initialize([])
        server.template_paths.insert(0, str(STATIC / "page"))
        server.start()

    def load_config_file(self, *_: object, **__: object) -> None:
        """Skip the user's own Voilà configuration, which could open the page to other machines."""

    def launch_browser(self) -> None:
        """Voilà calls this once it listens. Its own version leaves the token out of the address."""
        self.announce(f"http://{self.ip}:{self.port}/?token={self.token}")
