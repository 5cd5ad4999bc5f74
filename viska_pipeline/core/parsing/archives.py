"""What reading a damaged ZIP archive, or one packed in an unknown way, may raise."""

import lzma
import zipfile
import zlib

DAMAGED_ARCHIVE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)
