"""An S3-compatible bucket as the shared file store, through fsspec."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.settings import Cluster


class ObjectStore:
    def __init__(self, settings: Cluster) -> None:
        # Without keys the client would go looking for some on the network.
        if not (settings.files_url and settings.files_key and settings.files_secret):
            raise Refused("cluster.files_url needs cluster.files_key and cluster.files_secret")
        self._folder = settings.files_url.rstrip("/")
        self._options: dict[str, Any] = {
            "endpoint_url": settings.files_endpoint,
            "key": settings.files_key.get_secret_value(),
            "secret": settings.files_secret.get_secret_value(),
        }
        if settings.files_endpoint:
            # Many compatible servers refuse the checksums that Amazon's client adds by default.
            self._options["config_kwargs"] = {"request_checksum_calculation": "when_required"}

    @cached_property
    def _client(self) -> Any:
        try:
            from s3fs import S3FileSystem
        except ImportError:
            raise Refused("cluster.files_url needs Viska's `cluster` extra") from None
        return S3FileSystem(**self._options, use_listings_cache=False, skip_instance_cache=True)

    @contextmanager
    def _bucket(self) -> Iterator[Any]:
        client = self._client
        try:
            yield client
        except Exception as fault:
            raise Transient(f"the file store failed: {describe(fault)}") from None

    def upload(self, digest: str, source: Path) -> None:
        with self._bucket() as bucket:
            bucket.put_file(str(source), f"{self._folder}/{digest}")

    def download(self, digest: str) -> Iterator[bytes]:
        with self._bucket() as bucket, bucket.open(f"{self._folder}/{digest}") as file:
            yield from iter(partial(file.read, 2**22), b"")

    def has(self, digest: str) -> bool:
        with self._bucket() as bucket:
            return bool(bucket.exists(f"{self._folder}/{digest}"))

    def remove(self, digest: str) -> None:
        with self._bucket() as bucket, suppress(FileNotFoundError):
            bucket.rm_file(f"{self._folder}/{digest}")

    def digests(self) -> list[str]:
        with self._bucket() as bucket:
            return [name.rpartition("/")[2] for name in bucket.find(self._folder)]
