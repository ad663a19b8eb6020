"""Celery's settings, for both ends. A message is a solve's id, and losing one only costs time."""

import ssl
from typing import Any

from celery import Celery

_DEADLINE_S = 3
_VERIFIED = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}


def celery_app(url: str) -> Any:
    app = Celery("foamwright", broker=url, set_as_current=False, fixups=[])
    app.conf.update(
        # Unlike `broker`, these are not overridden by another project's CELERY_BROKER_URL.
        broker_read_url=url,
        broker_write_url=url,
        # Left to itself, Kombu would send the password to whoever shows any certificate.
        broker_use_ssl=_VERIFIED if url.startswith("rediss:") else False,
        accept_content=["json"],
        task_ignore_result=True,
        task_publish_retry=False,
        # Together, these keep a busy worker from holding designs that an idle one could run.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        # The lease, not the broker, says whether an attempt goes on.
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
        worker_proc_alive_timeout=60,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_connection_timeout=_DEADLINE_S,
        broker_transport_options={
            # Otherwise an acknowledgement needs Redis, and one that fails costs its slot for good.
            "ack_emulation": False,
            "socket_timeout": _DEADLINE_S,
            "socket_connect_timeout": _DEADLINE_S,
            "socket_keepalive": True,
            "health_check_interval": 5,
        },
    )
    return app
