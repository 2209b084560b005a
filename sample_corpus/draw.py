"""Draw the illustrations of the sample corpus: python sample_corpus/draw.py"""

from collections.abc import Callable
from pathlib import Path

from PIL import Image, ImageDraw

SIDE = 256
OVERSAMPLING = 4

Point = tuple[float, float]


class Pen:
    """Draws on a square of 100 by 100 units, which `placed` can shrink and move."""

    def __init__(self, image: Image.Image, x: float = 0, y: float = 0, scale: float = 1) -> None:
        self.image, self._draw = image, ImageDraw.Draw(image)
        self._unit = image.width / 100
        self._x, self._y, self._scale = x, y, scale

    def placed(self, x: float, y: float, scale: float) -> "Pen":
        """A pen for a smaller square with its corner at (x, y)."""
        return Pen(self.image, x, y, scale)

    def shape(self, colour: str, *points: Point) -> None:
        """A filled polygon."""
        self._draw.polygon(self._pixels(points), colour)

    def line(self, colour: str, width: float, *points: Point) -> None:
        """A line with round ends."""
        self._draw.line(self._pixels(points), colour, round(width * self._scale * self._unit), "curve")
        for x, y in points:
            self.oval(colour, x, y, width / 2)

    def oval(self, colour: str, x: float, y: float, across: float, down: float | None = None) -> None:
        """An ellipse, by its centre and radii."""
        down = down or across
        self._draw.ellipse(self._pixels(((x - across, y - down), (x + across, y + down))), colour)

    def box(self, colour: str, left: float, top: float, right: float, bottom: float, rounding: float = 0) -> None:
        """A rectangle."""
        corners = self._pixels(((left, top), (right, bottom)))
        self._draw.rounded_rectangle(corners, rounding * self._scale * self._unit, colour)

    def _pixels(self, points: tuple[Point, ...]) -> list[Point]:
        return [((self._x + x * self._scale) * self._unit, (self._y + y * self._scale) * self._unit) for x, y in points]


def landscape(pen: Pen, sky: str, ground: str, horizon: float = 72) -> None:
    pen.box(sky, 0, 0, 100, 100)
    pen.box(ground, 0, horizon, 100, 100)


def night(pen: Pen) -> None:
    landscape(pen, "#3d4b8f", "#1c2144", 88)
    pen.oval("#fbf3c4", 56, 42, 28)
    for x, y in ((10, 12), (24, 6), (90, 14), (8, 64), (92, 70)):
        pen.oval("white", x, y, 0.8)


def cave(pen: Pen) -> None:
    pen.box("#4a3c34", 0, 0, 100, 100)
    pen.oval("#c9b9a0", 50, 56, 44, 42)
    for x, length in ((18, 34), (32, 27), (50, 23), (68, 29), (82, 36)):
        pen.shape("#4a3c34", (x - 6, 10), (x + 6, 10), (x, length))
        pen.shape("#4a3c34", (x - 6, 100), (x + 6, 100), (x, 110 - length))


def beach(pen: Pen) -> None:
    landscape(pen, "#aee1fb", "#2b8fd0", 45)
    pen.box("#f1dca4", 0, 66, 100, 100)
    pen.oval("#ffd93b", 84, 14, 8)
    pen.line("#8a5a2b", 2.5, (12, 78), (14, 50), (18, 28))
    for x, y in ((2, 30), (6, 18), (20, 14), (33, 20), (34, 33)):
        pen.line("#2e9444", 3.5, (18, 27), ((18 + x) / 2, y - 2), (x, y))


def snow(pen: Pen) -> None:
    landscape(pen, "#b9cbe0", "white", 62)
    for x in (12, 88):
        for y in (28, 38, 48):
            pen.shape("#28563c", (x, y - 6), (x - 4 - y / 7, y + 14), (x + 4 + y / 7, y + 14))
    for flake in range(40):
        pen.oval("white", flake * 37 % 100, flake**2 * 23 % 61, 0.9)


def meadow(pen: Pen) -> None:
    landscape(pen, "#bfe6ff", "#63b34f", 60)
    pen.oval("white", 24, 16, 13, 5)
    for flower in range(9):
        pen.oval(("#f25c54", "#ffe14d")[flower % 2], 6 + flower * 11, 80 + flower * 7 % 15, 1.8)


def room(pen: Pen) -> None:
    landscape(pen, "#f3e9d8", "#b88a5a")


def pond(pen: Pen) -> None:
    landscape(pen, "#d7eef7", "#6fb1c9", 76)
    for x in (6, 11, 16, 88, 94):
        pen.line("#4d8a3f", 1, (x, 84), (x + 2, 52 + x % 9))


def town(pen: Pen) -> None:
    landscape(pen, "#c4e3f8", "#9a9590", 90)
    pen.box("#b7b2ad", 52, 58, 92, 90)
    for window in range(12):
        pen.box("#5c6f80", 56 + window % 4 * 9, 62 + window // 4 * 9, 61 + window % 4 * 9, 67 + window // 4 * 9)


def flying_bat(pen: Pen) -> None:
    wing = ((4, 42), (20, 30), (46, 40), (38, 45), (36, 56), (27, 51), (21, 61), (13, 55), (4, 64))
    for side in (-1, 1):
        pen.shape("#17131c", *((50 + side * x, y) for x, y in wing))
        pen.shape("#17131c", (50 + side, 37), (50 + side * 6, 27), (50 + side * 7, 41))
    pen.oval("#17131c", 50, 54, 6.5, 13)
    pen.oval("#17131c", 50, 41, 7)
    for side in (-1, 1):
        pen.oval("#ffe14d", 50 + side * 2.6, 40, 1.1)


def baseball_bat(pen: Pen) -> None:
    pen.shape("#d9a05b", (13, 84), (40, 54), (73, 11), (85, 21), (46, 59), (17, 87))
    pen.oval("#d9a05b", 79, 16, 7.8)
    pen.line("#33302e", 5, (15, 85), (29, 70))
    pen.oval("#d9a05b", 13, 87, 4.2)
    pen.oval("#777777", 72, 72, 12.6)
    pen.oval("white", 72, 72, 12)
    for side in (-1, 1):
        seam = [(72 + side * (4.5 + y * y / 24), 72 + y) for y in range(-8, 9, 2)]
        pen.line("#d22b2b", 0.7, *seam)
        for x, y in seam:
            pen.line("#d22b2b", 0.5, (x - 1.2, y), (x + 1.2, y))


def field_mouse(pen: Pen) -> None:
    pen.line("#e8a0a8", 1.6, (74, 72), (86, 72), (93, 65), (92, 55), (86, 50))
    pen.oval("#8f8a88", 54, 65, 23, 15)
    pen.shape("#8f8a88", (12, 65), (34, 49), (42, 74))
    for x, y in ((30, 45), (43, 45)):
        pen.oval("#8f8a88", x, y, 9)
        pen.oval("#f2b8be", x, y, 6)
    pen.oval("black", 27, 60, 1.7)
    pen.oval("#e87f8c", 12, 65, 2.3)
    for y in (58, 72, 76):
        pen.line("#444444", 0.4, (17, 65), (8, y))
    for x in (42, 63):
        pen.oval("#e8a0a8", x, 80, 5, 1.8)


def computer_mouse(pen: Pen) -> None:
    pen.line("#33363b", 1.6, (50, 28), (50, 16), (56, 9), (72, 9), (82, 5), (100, 5))
    pen.box("#33363b", 30, 26, 70, 90, 20)
    pen.box("#dfe3e8", 31.5, 27.5, 68.5, 88.5, 18.5)
    pen.line("#33363b", 1.1, (50, 27), (50, 53))
    pen.line("#33363b", 1.1, (31.5, 53), (68.5, 53))
    pen.box("#33363b", 47, 34, 53, 46, 3)


def crane_bird(pen: Pen) -> None:
    pen.line("#33302e", 1.1, (54, 58), (55, 74), (54, 92))
    pen.line("#33302e", 1.1, (59, 58), (63, 73), (62, 92))
    pen.shape("#26262b", (64, 42), (84, 60), (66, 59))
    pen.oval("#a9afb8", 56, 50, 17, 10)
    pen.line("#26262b", 3.4, (42, 47), (37, 39), (39, 27), (38, 16))
    pen.oval("white", 37, 14, 4, 3.2)
    pen.oval("#d22b2b", 37, 11.6, 2.6, 1.4)
    pen.shape("#c9a23c", (34, 13), (21, 16.5), (34, 16))
    pen.oval("black", 36, 14, 0.6)


def tower_crane(pen: Pen) -> None:
    yellow = "#eaa800"
    for offset in (0, 6):
        pen.line(yellow, 1.2, (26 + offset, 90), (26 + offset, 20))
        pen.line(yellow, 1.2, (6, 20 + offset * 0.7), (94, 20 + offset * 0.7))
    pen.line(yellow, 0.8, *((26 + step % 2 * 6, 90 - step * 5) for step in range(15)))
    pen.line(yellow, 0.8, *((6 + step * 4, 20 + step % 2 * 4) for step in range(23)))
    pen.line("#444444", 0.5, (8, 20), (29, 7), (80, 20))
    pen.line(yellow, 1.4, (26, 20), (29, 7), (32, 20))
    pen.box("#66696e", 6, 24, 15, 32)
    pen.line("#333333", 0.5, (72, 24), (72, 40), (64, 46), (80, 46), (72, 40))
    pen.box("#b5402f", 60, 46, 84, 49)


def zibble(pen: Pen) -> None:
    """A toy that exists nowhere else."""
    for side in (-1, 1):
        pen.line("#6b2fa0", 5, (50 + side * 10, 74), (50 + side * 13, 92))
        pen.oval("#ff8a1f", 50 + side * 16, 93, 9, 4)
        pen.line("#6b2fa0", 4, (50 + side * 24, 56), (50 + side * 40, 44))
        pen.line("#6b2fa0", 2, (50 + side * 9, 28), (50 + side * 17, 10))
        pen.oval("#ff8a1f", 50 + side * 17, 9, 5)
    pen.oval("#9b4fd6", 50, 52, 28)
    pen.oval("white", 50, 44, 12)
    pen.oval("#1b1b2b", 50, 45, 5.5)
    pen.line("#1b1b2b", 2, (39, 64), (45, 69), (55, 69), (61, 64))


def sailboat(pen: Pen) -> None:
    pen.shape("#b5402f", (18, 72), (84, 72), (72, 86), (30, 86))
    pen.line("#5a4026", 1.6, (50, 72), (50, 10))
    pen.shape("white", (52, 12), (82, 67), (52, 67))
    pen.shape("#ffe9b0", (48, 20), (48, 67), (22, 67))


def snowman(pen: Pen) -> None:
    for y, radius in ((76, 20), (47, 15), (24, 11)):
        pen.oval("#8fa3b8", 50, y, radius + 0.7)
        pen.oval("white", 50, y, radius)
    pen.box("#222222", 42, 2, 58, 15)
    pen.box("#222222", 37, 14, 63, 16.5)
    pen.line("#d22b2b", 3.5, (40, 34), (60, 34), (62, 46))
    pen.shape("#ff8a1f", (50, 24), (63, 27), (50, 28))
    for x, y in ((46, 22), (54, 22), (50, 44), (50, 52), (50, 70)):
        pen.oval("#222222", x, y, 1.4)


Drawing = Callable[[Pen], None]
WHOLE = (0, 0, 1)
SCENES: dict[str, tuple[Drawing, Drawing, tuple[float, float, float]]] = {
    "01": (night, flying_bat, WHOLE),
    "02": (cave, flying_bat, (12, 18, 0.76)),
    "03": (meadow, baseball_bat, WHOLE),
    "04": (room, baseball_bat, (8, 12, 0.85)),
    "05": (meadow, field_mouse, WHOLE),
    "06": (room, computer_mouse, WHOLE),
    "07": (pond, crane_bird, WHOLE),
    "08": (town, tower_crane, WHOLE),
    "09": (room, zibble, (15, 18, 0.7)),
    "10": (meadow, zibble, (28, 26, 0.62)),
    "11": (night, zibble, (8, 30, 0.64)),
    "12": (beach, zibble, (34, 32, 0.6)),
    "13": (snow, zibble, (20, 28, 0.62)),
    "14": (beach, sailboat, (42, 14, 0.54)),
    "15": (snow, snowman, (14, 22, 0.72)),
    "query-bat": (cave, flying_bat, (25, 24, 0.6)),
    "query-toy": (pond, zibble, (22, 24, 0.6)),
}


def main() -> None:
    """Write each scene. The files are numbered, so that their names give nothing away."""
    folder = Path(__file__).with_name("pictures")
    folder.mkdir(exist_ok=True)
    for name, (background, subject, place) in SCENES.items():
        pen = Pen(Image.new("RGB", (SIDE * OVERSAMPLING,) * 2))
        background(pen)
        subject(pen.placed(*place))
        pen.image.reduce(OVERSAMPLING).quantize(64).save(folder / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
