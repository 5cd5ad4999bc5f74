"""The peer of a lead import, run by the Python that DLT_PYTHON names: FILE URL FOLDER FORMAT."""

import sys

if __name__ == "__main__":
    import dlt
    import pandas

    file, url, folder, loader_format = sys.argv[1:]
    postgres = dlt.destinations.postgres(url)
    pipeline = dlt.pipeline("peer", pipelines_dir=folder, destination=postgres, dataset_name="peer")
    pipeline.run(
        pandas.read_csv(file, dtype=str),
        table_name="leads",
        write_disposition="merge",
        primary_key="Address",
        loader_file_format=loader_format,
    )
