"""Pictures of print whose words and boxes are known."""

from pathlib import Path

from matplotlib import get_data_path
from PIL import Image, ImageDraw, ImageFont

FONT = Path(get_data_path(), "fonts/ttf/DejaVuSans.ttf")
NOTICE = ["Notice to all swimmers", "The pool closes early", "every Friday evening"]


def printed(lines, size=(640, 400), height=40, ink="black", paper="white"):
    """The picture, and each word with its left, top, right and bottom. A line is a text, or a
    text and its own height."""
    page = Image.new("RGB", size, paper)
    draw, words, y = ImageDraw.Draw(page), [], height
    for line in lines:
        text, own = (line, height) if isinstance(line, str) else line
        font, x = ImageFont.truetype(FONT, own), height
        for word in text.split():
            draw.text((x, y), word, ink, font)
            words.append((word, draw.textbbox((x, y), word, font)))
            x += font.getlength(word + " ")
        y += own * 3 // 2
    return page, words
