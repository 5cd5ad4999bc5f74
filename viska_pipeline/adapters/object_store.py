"""An S3-compatible bucket as the shared file store or the place of backups, through fsspec."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from viska_pipeline.core.faults import Refused, Transient, ViskaError
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.settings import Cluster


class ObjectStore:
    def __init__(self, settings: Cluster, url: str) -> None:
        # Without keys the client would go looking for some on the network.
        if not (settings.files_key and settings.files_secret):
            raise Refused(f"{url} needs cluster.files_key and cluster.files_secret")
        self._folder = url.rstrip("/")
        self._options: dict[str, Any] = {
            "endpoint_url": settings.files_endpoint,
            "key": settings.files_key.get_secret_value(),
            "secret": settings.files_secret.get_secret_value(),
        }
        if settings.files_endpoint:
            # Many compatible servers refuse the checksums that Amazon's client adds by default.
            self._options["config_kwargs"] = {"request_checksum_calculation": "when_required"}

    def __str__(self) -> str:
        return self._folder

    @cached_property
    def _client(self) -> Any:
        try:
            from s3fs import S3FileSystem
        except ImportError:
            raise Refused(f"{self} needs Viska's `cluster` extra") from None
        return S3FileSystem(**self._options, use_listings_cache=False, skip_instance_cache=True)

    @contextmanager
    def _bucket(self) -> Iterator[Any]:
        client = self._client
        try:
            yield client
        except ViskaError:
            raise
        except Exception as fault:
            raise Transient(f"the file store failed: {describe(fault)}") from None

    def upload(self, digest: str, source: Path) -> None:
        with self._bucket() as bucket:
            bucket.put_file(str(source), f"{self._folder}/{digest}")

    def has(self, digest: str) -> bool:
        with self._bucket() as bucket:
            return bool(bucket.exists(f"{self._folder}/{digest}"))

    def within(self, name: str) -> "ObjectStore":
        inner = copy(self)
        inner._folder, inner._client = f"{self._folder}/{name}", self._client
        return inner

    def names(self) -> list[str]:
        with self._bucket() as bucket, suppress(FileNotFoundError):
            return sorted(name.rpartition("/")[2] for name in bucket.ls(self._folder))
        return []

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with self._bucket() as bucket, bucket.open(f"{self._folder}/{name}") as file:
            yield file

    @contextmanager
    def create(self, name: str) -> Iterator[IO[bytes]]:
        with self._bucket() as bucket:
            file = bucket.open(f"{self._folder}/{name}", "wb")
            try:
                yield file
            except BaseException:
                # Closing it would publish the part that was written.
                file.discard()
                file.closed = True
                raise
            file.close()

    def remove(self, name: str) -> None:
        with self._bucket() as bucket, suppress(FileNotFoundError):
            bucket.rm_file(f"{self._folder}/{name}")

    def clear_drafts(self) -> None:
        """A large file goes up in parts, which a bucket keeps, unlisted, if it is cut off."""
        # A key may lack the right to list them. A lifecycle rule must then expire them.
        with self._bucket() as bucket, suppress(PermissionError):
            name, folder, _ = bucket.split_path(self._folder)
            found = bucket.call_s3("list_multipart_uploads", Bucket=name, Prefix=f"{folder}/")
            for each in found.get("Uploads", ()):
                upload = {"Bucket": name, "Key": each["Key"], "UploadId": each["UploadId"]}
                bucket.call_s3("abort_multipart_upload", **upload)
