"""Running the API in this process."""

import gc

import uvicorn

from evengait import logs
from evengait.api.app import create_app
from evengait.installation import Installation, keep_temporary_files_private

_GRACE_S = 10


def run(site: Installation, *, host: str, port: int) -> None:
    logs.configure(site.settings.log_level)
    keep_temporary_files_private(site.settings)
    app = create_app(site)
    gc.freeze()  # or each full collection would stall every request for a tenth of a second
    uvicorn.run(
        app,
        host=host,
        port=port,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_GRACE_S,
        ws_per_message_deflate=False,  # frames arrive packed, and deflating them again is 60 times slower
    )
