"""Voilà, set up to run this interpreter, to keep the page from contacting any other machine, and to stop cleanly."""

import asyncio
import logging
import mimetypes
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from tornado.web import Application
from traitlets import default
from traitlets.config import Config
from voila.app import Voila

from pseudoipd.explorer import STATIC

_PAGE = STATIC / "page"
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'self'"
# Ctrl-C, a request to end, a closed terminal, and Windows's Ctrl-Break.
_STOPS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]
# A Mac allows a socket a path of 103 bytes, of which our folder and the kernel's name take 63.
_LONGEST_ROOT = 40


class _ThisInterpreter(KernelSpecManager):
    """Ignores registered kernels, any of which may lack this package."""

    @default("kernel_dirs")
    def _no_kernel_dirs(self) -> list[str]:
        return []


class _Kernels(AsyncMappingKernelManager):
    """Each tab's kernel is silent, and keeps its scratch files in the folder that the server removes."""

    environment: Mapping[str, str] = {}

    async def start_kernel(self, *, env: Mapping[str, str], **options: Any) -> str:  # type: ignore[override]
        env = {**env, **self.environment, "TMPDIR": self.connection_dir}
        silent: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return await super().start_kernel(env=env, **silent, **options)


def _set_xsrf_cookie(handler: Any, **_: object) -> None:
    """Voilà sets none, and then refuses its own page's request to end the kernel on leaving."""
    handler.xsrf_token  # noqa: B018 - reading it sets the cookie


def _configuration() -> Config:
    config = Config()
    config.VoilaConfiguration.kernel_spec_manager_class = _ThisInterpreter
    config.VoilaConfiguration.multi_kernel_manager_class = _Kernels
    config.VoilaConfiguration.allow_template_override = "NO"
    config.VoilaConfiguration.prelaunch_hook = _set_xsrf_cookie
    config.VoilaConfiguration.extension_allowlist = [
        "anywidget", "@jupyter-widgets/jupyterlab-manager", "@voila-dashboards/widgets-manager8",
    ]  # fmt: skip
    # Unlike a loopback port, a socket in a private folder is closed to the machine's other users.
    config.KernelManager.transport = "tcp" if sys.platform == "win32" else "ipc"
    # A tab that crashed never asks for its kernel to end. One that is open keeps its connection.
    config.MappingKernelManager.cull_idle_timeout = 3600
    return config


class Server(Voila):
    """Serves the explorer's page behind a token."""

    @classmethod
    def run(
        cls, host: str, port: int, token: str, environment: Mapping[str, str], announce: Callable[[str], None]
    ) -> None:
        """Serve until stopped, calling `announce` with the full address once it answers."""
        server = cls(
            config=_configuration(),
            notebook_path=str(_PAGE / "pseudoipd.ipynb"),
            ip=host,
            port=port,
            token=token,
            log_level=logging.ERROR,
        )
        logging.getLogger("tornado.access").setLevel(logging.ERROR)
        # Windows takes these from its registry, where other programs often leave them wrong.
        mimetypes.add_type("text/javascript", ".js")
        mimetypes.add_type("text/css", ".css")
        server.initialize([])
        server.template_paths.insert(0, str(_PAGE))
        root = tempfile.gettempdir()
        if sys.platform != "win32" and len(os.fsencode(root)) > _LONGEST_ROOT:
            root = "/tmp"
        with tempfile.TemporaryDirectory(prefix="ipd-", dir=root, ignore_cleanup_errors=True) as folder:
            server.connection_dir = folder
            asyncio.run(server._serve(environment, announce))

    def load_config_file(self, *_: object, **__: object) -> None:
        """Skip the user's own Voilà configuration, which could open the page to other machines."""

    async def _serve(self, environment: Mapping[str, str], announce: Callable[[str], None]) -> None:
        """In place of Voilà's own start, which removes its folder while kernels still write there."""
        stops: list[int] = []
        for number in _STOPS:
            signal.signal(number, lambda number, _: stops.append(number))
        safeguards = {"headers": {"Content-Security-Policy": _POLICY}, "allow_remote_access": False}
        self.app = Application(**self.init_settings() | safeguards, ws_ping_interval=0)
        self.app.add_handlers(".*$", self.init_handlers())
        self.kernel_manager.environment = environment
        listener = self.app.listen(self.port, self.ip)
        try:
            announce(f"http://{self.ip}:{self.port}/?token={self.token}")
            while not stops:  # on Windows, a signal does not wake a waiting loop
                await asyncio.sleep(0.1)
        finally:
            logging.disable()  # a page that is half loaded would report its kernel's end as a fault
            listener.stop()
            await self.kernel_manager.shutdown_all()
