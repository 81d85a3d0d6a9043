"""Small PDFs, written out in full. They have no cross-reference table, which readers rebuild."""

SCAN = "q 300 0 0 200 0 0 cm BI /W 2 /H 2 /CS /G /BPC 8 /F /AHx ID 00FFFF00> EI Q"
_FONT = "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"


def lines(*texts, matrix="1 0 0 1 20 170"):
    shown = " ".join(f"({text}) Tj T*" for text in texts)
    return f"BT /F 12 Tf 14 TL {matrix} Tm {shown} ET"


def pdf(*contents, rotate=0, annotations=()):
    """A page for each of `contents`. The first has the annotations, whose widgets make a form."""
    first = 3 + 2 * len(contents)
    marks = " ".join(f"{first + at} 0 R" for at in range(len(annotations)))
    fields = " ".join(f"{first + at} 0 R" for at, x in enumerate(annotations) if "/Widget" in x)
    form = fields and f"/AcroForm<</Fields[{fields}]>>"
    kids = " ".join(f"{3 + 2 * at} 0 R" for at in range(len(contents)))
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{form}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(contents)}>>",
    ]
    for at, content in enumerate(contents):
        own = f"/Contents {4 + 2 * at} 0 R/Rotate {rotate}/Annots[{'' if at else marks}]"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 300 200]{_FONT}{own}>>")
        objects.append(f"<</Length {len(content)}>>stream\n{content}\nendstream")
    objects += [f"<</Type/Annot/Rect[150 20 250 40]{each}>>" for each in annotations]
    body = "".join(f"{number} 0 obj {each} endobj\n" for number, each in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer <</Root 1 0 R>>".encode()
