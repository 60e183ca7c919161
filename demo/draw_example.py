"""Draws the example article's image, a protest march: python demo/draw_example.py"""

from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageDraw, ImageFont

WIDTH = 1800
HEIGHT = 1200


class Marcher(NamedTuple):
    x: int
    coat: str
    skin: str
    hair: str
    board: str
    slogan: str


MARCHERS = [
    Marcher(230, "#b5382f", "#e8b48f", "#3b2416", "#fffdf5", "SAVE OUR\nFERRY"),
    Marcher(660, "#27568c", "#9a6240", "#15100d", "#ffe45c", "NO MORE\nCUTS!"),
    Marcher(1090, "#2f7a4d", "#f1c7a5", "#a5682a", "#fffdf5", "WE DEMAND\nJUSTICE"),
    Marcher(1520, "#d98a1f", "#c58a5e", "#2a1c14", "#ffd9d2", "STRIKE\nNOW!"),
]


def draw_street(draw: ImageDraw.ImageDraw) -> None:
    for index, wall_color in enumerate(["#c9b8a3", "#b7bcc4", "#d3c4ae", "#b9a99b", "#c4c9c0"]):
        left = 360 * index
        top = 150 + 70 * (index % 3)
        draw.rectangle((left, top, left + 350, 860), wall_color)
        for x in range(left + 40, left + 320, 105):
            for y in range(top + 50, 760, 130):
                draw.rectangle((x, y, x + 55, y + 75), "#93a5b5")
    draw.rectangle((0, 860, WIDTH, HEIGHT), "#8b8d92")


def draw_marcher(draw: ImageDraw.ImageDraw, marcher: Marcher) -> None:
    x = marcher.x
    coat = marcher.coat
    skin = marcher.skin
    for side in (-1, 1):
        draw.line([(x + 35 * side, 840), (x + 48 * side, 990), (x + 52 * side, 1125)], "#262b38", 62, "curve")
        draw.ellipse((x + 58 * side - 45, 1110, x + 58 * side + 45, 1155), "#111111")
    draw.rectangle((x - 18, 560, x + 18, 620), skin)
    draw.rounded_rectangle((x - 78, 600, x + 78, 870), 40, coat)
    draw.line([(x + 120, 620), (x + 120, 330)], "#7a5230", 14)
    draw.line([(x + 60, 635), (x + 135, 690), (x + 122, 580)], coat, 44, "curve")
    draw.line([(x - 60, 635), (x - 135, 590), (x - 130, 490)], coat, 44, "curve")
    for hand_x, hand_y in ((x + 121, 565), (x - 130, 475)):
        draw.ellipse((hand_x - 25, hand_y - 27, hand_x + 25, hand_y + 27), skin)
    draw.ellipse((x - 60, 440, x + 60, 560), marcher.hair)
    draw.ellipse((x - 51, 470, x + 51, 592), skin)
    for side in (-1, 1):
        draw.ellipse((x + 20 * side - 6, 514, x + 20 * side + 6, 526), "#1b1b1b")
        draw.line([(x + 8 * side, 508), (x + 33 * side, 499)], marcher.hair, 6)
    draw.ellipse((x - 15, 548, x + 15, 576), "#5a1515")
    draw.rectangle((x - 70, 130, x + 270, 380), marcher.board, "#222222", 5)
    font = ImageFont.load_default(52)
    draw.multiline_text((x + 100, 255), marcher.slogan, "#b01212", font, "mm", 18, "center", stroke_width=2)


def main() -> None:
    image = Image.new("RGB", (WIDTH, HEIGHT), "#cfe3f2")
    draw = ImageDraw.Draw(image)
    draw_street(draw)
    for marcher in MARCHERS:
        draw_marcher(draw, marcher)
    image.reduce(2).save(Path(__file__).parent / "example" / "march.png", optimize=True)


if __name__ == "__main__":
    main()
