"""Small files to put in requests, and a counter that takes a character for a token."""

import base64
import io

from PIL import Image

from tokenry.models.counting import HostedCounter
from tokenry.models.names import identify_model
from tokenry.models.readers import read_request


def png(width, height):
    Image.new("1", (width, height)).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def pdf(*pages):
    """A PDF with one line of text on each page, in base64."""
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 595 842]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>",
    ]
    for at, text in enumerate(pages):
        drawing = f"BT /F 4 Tf 10 800 Td ({text}) Tj ET"
        objects += [
            f"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents {5 + 2 * at} 0 R>>",
            f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream",
        ]
    body = "".join(f"{number} 0 obj\n{each}\nendobj\n" for number, each in enumerate(objects, 1))
    return base64.b64encode(f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()).decode()


def character_counter(model):
    return HostedCounter(identify_model(model), lambda texts: [*map(len, texts)])


def count_characters(format, model, request):
    return character_counter(model)(read_request(format, request, 50_000))
