"""What a PDF page holds besides text: its images and its drawn paths."""

import ctypes
from collections.abc import Iterator
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

from viska_pipeline.adapters.documents.text_layer import find_placing
from viska_pipeline.core.parsing.layout.model import Box

_MAX_DEPTH = 8
_MAX_SEGMENTS = 24


class Shape(NamedTuple):
    box: Box
    handle: Any

    @property
    def is_filled(self) -> bool:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(self.handle, fill, stroke)
        return bool(fill.value)

    @property
    def is_curve(self) -> bool:
        """Unlike a frame or a grid, it runs aslant for more than a rounded corner's length."""
        x, y = ctypes.c_float(), ctypes.c_float()
        last, aslant, square = (0.0, 0.0), 0.0, 0.0
        count = raw.FPDFPath_CountSegments(self.handle)
        for at in range(min(count, _MAX_SEGMENTS)):
            segment = raw.FPDFPath_GetPathSegment(self.handle, at)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            short, long = sorted((abs(x.value - last[0]), abs(y.value - last[1])))
            last = x.value, y.value
            if raw.FPDFPathSegment_GetType(segment) == raw.FPDF_SEGMENT_MOVETO:
                continue
            if short > 0.02 * long:
                aslant += long
            else:
                square += long
        return aslant > 0.15 * square


def read_drawings(page: pypdfium2.PdfPage) -> tuple[list[Shape], list[Shape]]:
    """The images, and the paths."""
    place = find_placing(page, page.get_rotation())
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    images: list[Shape] = []
    paths: list[Shape] = []
    objects = (
        raw.FPDFPage_GetObject(page.raw, at) for at in range(raw.FPDFPage_CountObjects(page))
    )

    def walk(objects: Iterator[Any], matrix: pypdfium2.PdfMatrix | None, depth: int) -> None:
        for handle in objects:
            kind = raw.FPDFPageObj_GetType(handle)
            if kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE):
                raw.FPDFPageObj_GetBounds(handle, left, bottom, right, top)
                edges = left.value, bottom.value, right.value, top.value
                x0, y0, x1, y1 = matrix.on_rect(*edges) if matrix else edges
                box = Box(*place(x0, y1, x1, y0))
                (paths if kind == raw.FPDF_PAGEOBJ_PATH else images).append(Shape(box, handle))
            elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
                own = raw.FS_MATRIX()
                raw.FPDFPageObj_GetMatrix(handle, own)
                inner = pypdfium2.PdfMatrix.from_raw(own)
                count = raw.FPDFFormObj_CountObjects(handle)
                parts = (raw.FPDFFormObj_GetObject(handle, at) for at in range(count))
                walk(parts, inner.multiply(matrix) if matrix else inner, depth + 1)

    walk(objects, None, 0)
    return images, paths
