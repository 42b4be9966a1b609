"""Build summary.docx beside this script. The thesis and its figures are invented."""

from html import escape
from pathlib import Path
from zipfile import ZipFile, ZipInfo

TITLE = "Training and wages: a sample summary"
TEXT = "This sample thesis follows four invented workers for three years."
TABLES = []  # each is a caption and its rows

SCHEMAS = "http://schemas.openxmlformats.org"
DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
CONTENT_TYPES = (
    f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    '<Override PartName="/word/document.xml" '
    'ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>'
)
RELATIONSHIPS = (
    f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships"><Relationship Id="rId1" '
    f'Type="{SCHEMAS}/officeDocument/2006/relationships/officeDocument" Target="word/document.xml"/></Relationships>'
)


def paragraph(text, bold=False):
    style = "<w:rPr><w:b/></w:rPr>" if bold else ""
    return f"<w:p><w:r>{style}<w:t>{escape(str(text))}</w:t></w:r></w:p>"


def table(rows):
    sides = ("top", "left", "bottom", "right", "insideH", "insideV")
    borders = "".join(f'<w:{side} w:val="single" w:sz="4"/>' for side in sides)
    style = f'<w:tblPr><w:tblW w:w="2500" w:type="pct"/><w:tblBorders>{borders}</w:tblBorders></w:tblPr>'
    grid = '<w:gridCol w:w="2200"/>' * len(rows[0])
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    body = "".join(f"<w:tr>{row}</w:tr>" for row in cells)
    return f"<w:tbl>{style}<w:tblGrid>{grid}</w:tblGrid>{body}</w:tbl><w:p/>"  # Word wants a paragraph after a table


def build(path):
    body = paragraph(TITLE, bold=True) + paragraph(TEXT)
    body += "".join(paragraph(caption, bold=True) + table(rows) for caption, rows in TABLES)
    document = f'<w:document xmlns:w="{SCHEMAS}/wordprocessingml/2006/main"><w:body>{body}</w:body></w:document>'
    parts = {"[Content_Types].xml": CONTENT_TYPES, "_rels/.rels": RELATIONSHIPS, "word/document.xml": document}
    with ZipFile(path, "w") as package:
        for name, xml in parts.items():
            entry = ZipInfo(name)  # a fixed date and system give the same bytes on every run
            entry.create_system = 0
            package.writestr(entry, DECLARATION + xml)


if __name__ == "__main__":
    build(Path(__file__).with_name("summary.docx"))
